// The linear and convolution layers of statically and dynamically quantized models:
// onednn::qlinear_pointwise, qconv_pointwise and qconv2d_pointwise.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/post_ops/post_ops.h"
#include "aoti_shim/cpu/quantized/scaling.h"

namespace aoti::shim::cpu {

// An 8-bit input and an int8 weight, or both in float8_e4m3fn.
struct QuantizedOperands {
  Tensor input;
  Quantization input_quantization;
  Tensor weight;
  Tensor weight_scales;       // One, or one for each output channel.
  Tensor weight_zero_points;  // Zeros.
  Tensor bias;                // May be undefined.
};

// What is added to a layer's result before its activation.
struct Residual {
  // "none", "add", or "sum", which also writes the output over `tensor`.
  std::string_view name = "none";
  Tensor tensor;
  Quantization quantization;
  double alpha = 1;
};

struct QuantizedOutput {
  Activation activation;
  Quantization quantization;
  std::optional<DType> dtype;  // By default, the input's.
};

// The input is [..., k] and the weight is [k, n].
Tensor QuantizedLinear(const QuantizedOperands& operands, const Residual& residual,
                       const QuantizedOutput& output);

// The result has its channels last in memory.
Tensor QuantizedConvolution(QuantizedOperands operands, IntSpan stride, IntSpan padding,
                            IntSpan dilation, int64_t groups, const Residual& residual,
                            const QuantizedOutput& output);

}  // namespace aoti::shim::cpu
