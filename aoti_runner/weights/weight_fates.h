// What an update may do with a checkpoint's tensor that is not among the model's weights.
#pragma once

#include <map>
#include <string_view>

#include "aoti_runner/weights/weight_index.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::runner {

using UpdatedWeights = std::map<const WeightIndex::Entry*, const AotiWeightValue*>;

// Throws kInvalidArgument if to skip `value` could leave old and new weights mixed.
void RequireSkippable(std::string_view name, const shim::Tensor& value, const WeightIndex& index,
                      const UpdatedWeights& updated);

// Whether the package says that the module had such a tensor.
bool IsAccountedFor(std::string_view name, const WeightIndex& index);

}  // namespace aoti::runner
