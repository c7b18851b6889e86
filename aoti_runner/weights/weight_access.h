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

namespace aoti::runner {

// A contiguous copy of each.
std::vector<shim::Tensor> CopyWeights(const Weights& weights, const WeightIndex& index,
                                      std::span<const char* const> names);

// The generation that follows `weights`, or null if `update` replaces nothing. It
// reads no old value, so a model may be writing to those.
std::shared_ptr<const Weights> ApplyUpdate(const Weights& weights, const WeightIndex& index,
                                           const WeightUpdate& update);

}  // namespace aoti::runner
