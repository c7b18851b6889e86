// Gathers a model's inputs as the command line asks.
#pragma once

#include <aoti/c/model.h>
#include <aoti/tensor.h>

#include <vector>

#include "aoti_runner/cli/options/options.h"

namespace aoti::cli {

// In the signature's order. One error lists every input that is unreadable,
// unknown, given twice or missing; dtypes and sizes are for the runtime to check.
std::vector<Tensor> GatherInputs(const AotiSignature& signature, const InputOptions& options);

// The same, but makes them all up if no file is given.
std::vector<Tensor> GatherOrMakeUpInputs(const AotiSignature& signature, InputOptions options);

}  // namespace aoti::cli
