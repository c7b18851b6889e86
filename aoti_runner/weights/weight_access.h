// Reads and replaces weights for a caller. Each function throws one
// kInvalidArgument that lists everything wrong with the request.
#pragma once

#include <memory>
#include <span>
#include <vector>

#include "aoti_runner/options/options.h"
#include "aoti_runner/weights/weight_index.h"
#include "aoti_runner/weights/weights.h"
#include "aoti_shim/core/tensor.h"
#include "base/function_ref.h"

namespace aoti::runner {

// A contiguous copy of each.
std::vector<shim::Tensor> CopyWeights(const Weights& weights, const WeightIndex& index,
                                      std::span<const char* const> names);

// Calls `install` with the generation that follows `weights`, unless `update` replaces nothing. It
// reads no old value, so a model may be writing to those. Tensors that are lent become ours only if
// nothing throws.
void ApplyUpdate(const Weights& weights, const WeightIndex& index, const WeightUpdate& update,
                 FunctionRef<void(const std::shared_ptr<const Weights>&)> install);

}  // namespace aoti::runner
