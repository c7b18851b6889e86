#pragma once

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/conv/shape.h"

namespace aoti::shim::cpu {

// A plain threaded loop for float64 and int64 operands of any strides. None is
// empty, and `bias` may be undefined. Integers wrap around.
void ConvolveDirectly(const Tensor& output, const Tensor& input, const Tensor& weight,
                      const Tensor& bias, const ConvShape& shape);

}  // namespace aoti::shim::cpu
