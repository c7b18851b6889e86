#pragma once

#include "aoti_shim/checks/conv_shape.h"
#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/post_ops/activation.h"

namespace aoti::shim::cpu {

// output = activation(convolution(input, weight) + bias + residual), for checked operands of
// float32, bfloat16 or float16, none of them empty.
//
// `output` is dense. `bias` and `residual` may be undefined. `residual` broadcasts to `output`, or
// is `output`, which nothing else overlaps.
struct ConvCall {
  const Tensor& output;
  const Tensor& input;
  const Tensor& weight;
  const Tensor& bias;
  const ConvShape& shape;
  Tensor residual;
  Activation activation;
};

}  // namespace aoti::shim::cpu
