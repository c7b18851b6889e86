// The gradients of the margin losses. `reduction` is 0 (none), 1 (the mean) or 2 (the sum).
#pragma once

#include <optional>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

Tensor SoftMarginLossBackward(const Tensor& grad, const Tensor& self, const Tensor& target,
                              int64_t reduction);

// `target` has a class for each row, and `weight` a factor for each class. `p` is 1 or 2.
Tensor MultiMarginLossBackward(const Tensor& grad, const Tensor& self, const Tensor& target,
                               Number p, Number margin, const std::optional<Tensor>& weight,
                               int64_t reduction);

// Each row of `target` lists classes up to its first negative number. `is_target` is 1 for those.
Tensor MultilabelMarginLossBackward(const Tensor& grad, const Tensor& self, const Tensor& target,
                                    int64_t reduction, const Tensor& is_target);

}  // namespace aoti::shim::cpu
