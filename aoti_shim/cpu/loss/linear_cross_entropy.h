// The cross-entropy of a linear layer's scores, which are never all in memory at once.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

struct LinearCrossEntropy {
  // The loss, and the gradients of its sum by the input, the weight and the bias. One that is not
  // `wanted` is empty. `reduction` is "none", "mean" or "sum".
  std::array<Tensor, 4> Compute(std::string_view reduction, std::array<bool, 3> wanted) const;

  Tensor input;   // [rows, features]
  Tensor weight;  // [classes, features]
  Tensor target;  // An int64 class for each row, or [rows, classes] of probabilities.
  std::optional<Tensor> bias;
  std::optional<Tensor> class_weights;
  int64_t ignore_index;
  int64_t rows_at_once;
};

}  // namespace aoti::shim::cpu
