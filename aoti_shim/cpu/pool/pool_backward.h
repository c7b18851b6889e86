// The gradients of the inputs of the operators in pool.h, whose arguments these take.
#pragma once

#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

Tensor AvgPoolBackward(int64_t axes, const Tensor& grad, const Tensor& self, IntSpan kernel_size,
                       IntSpan stride, IntSpan padding, bool ceil_mode, bool count_include_pad,
                       std::optional<int64_t> divisor_override);
Tensor AdaptiveAvgPoolBackward(int64_t axes, const Tensor& grad, const Tensor& self);

// The positions of the maxima say all that these need. They throw if one is out of range.
Tensor MaxPoolBackward(int64_t axes, const Tensor& grad, const Tensor& self, const Tensor& indices);
Tensor AdaptiveMaxPoolBackward(int64_t axes, const Tensor& grad, const Tensor& self,
                               const Tensor& indices);
Tensor FractionalMaxPoolBackward(int64_t axes, const Tensor& grad, const Tensor& self,
                                 const Tensor& indices);

}  // namespace aoti::shim::cpu
