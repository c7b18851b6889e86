// The gradients of a convolution that has one channel in each group. They are float32.
#pragma once

#include "aoti_shim/checks/conv_shape.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Whether the functions below take it.
bool IsDepthwise(const Tensor& input, const Tensor& weight, const ConvShape& shape);

Tensor DepthwiseInputGradient(const Tensor& grad, const Tensor& input, const Tensor& weight,
                              const ConvShape& shape);
Tensor DepthwiseWeightGradient(const Tensor& grad, const Tensor& input, const Tensor& weight,
                               const ConvShape& shape);

}  // namespace aoti::shim::cpu
