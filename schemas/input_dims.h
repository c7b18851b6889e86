// Reads from run_impl how the inputs' dynamic sizes and strides are related.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "schemas/signature.h"

namespace aoti::schemas {

// Completes what ReadInputChecks gave, so that it suits a Signature: adds
// expressions over symbols numbered in order of appearance, and lowers each
// minimum that only reflects PyTorch's habit of recording 2 for 1.
// Throws kBadFormat.
void ReadInputDims(std::string_view run_impl, std::span<const std::string> argument_names,
                   std::span<InputSpec> inputs);

}  // namespace aoti::schemas
