#pragma once

#include "aoti_shim/checks/conv_shape.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// The gradient of a convolution's weight, in the compute type and in no stated layout. `coarse` is
// on the side that takes strides: it is the output's gradient and `fine` the input, or the reverse
// if the convolution is transposed. Neither is empty.
Tensor WeightGradient(const Tensor& coarse, const Tensor& fine, IntSpan weight_sizes,
                      const ConvShape& shape);

}  // namespace aoti::shim::cpu
