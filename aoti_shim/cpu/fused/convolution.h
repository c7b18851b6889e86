// The convolutions of frozen models, in two or three dimensions, for float32,
// bfloat16 and float16. `bias` may be undefined.
//
// A result is channels-last if the input or the weight is, or if the weight was opaque.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/post_ops/activation.h"

namespace aoti::shim::cpu {

// mkldnn::_convolution_pointwise
Tensor ConvolutionPointwise(const Tensor& input, const Tensor& weight, const Tensor& bias,
                            IntSpan padding, IntSpan stride, IntSpan dilation, int64_t groups,
                            Activation activation);

// mkldnn::_convolution_pointwise.binary: activation(convolution <binary> other).
// As in PyTorch, `alpha` can only be 1.
Tensor ConvolutionBinary(const Tensor& input, const Tensor& other, const Tensor& weight,
                         const Tensor& bias, IntSpan padding, IntSpan stride, IntSpan dilation,
                         int64_t groups, std::string_view binary, std::optional<double> alpha,
                         Activation activation);

// mkldnn::_convolution_pointwise_.binary: the same, written to `other`, which it returns.
Tensor ConvolutionBinaryInPlace(const Tensor& other, const Tensor& input, const Tensor& weight,
                                const Tensor& bias, IntSpan padding, IntSpan stride,
                                IntSpan dilation, int64_t groups, std::string_view binary,
                                std::optional<double> alpha, Activation activation);

// mkldnn::_convolution_transpose_pointwise. A weight that was opaque is
// [outputs, inputs / groups, ...]; any other is [inputs, outputs / groups, ...].
Tensor ConvolutionTransposePointwise(const Tensor& input, const Tensor& weight, const Tensor& bias,
                                     IntSpan padding, IntSpan output_padding, IntSpan stride,
                                     IntSpan dilation, int64_t groups, Activation activation);

}  // namespace aoti::shim::cpu
