#pragma once

#include "aoti_shim/checks/conv_shape.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// A plain threaded loop that computes in `wide`, float64 or int64, and returns that. No operand is
// empty, and `bias` may be undefined. Integers wrap around.
Tensor ConvolveDirectly(DType wide, const Tensor& input, const Tensor& weight, const Tensor& bias,
                        const ConvShape& shape);

}  // namespace aoti::shim::cpu
