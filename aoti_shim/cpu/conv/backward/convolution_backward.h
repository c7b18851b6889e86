#pragma once

#include <array>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// The gradients of the input, the weight and the bias of Convolution, whose arguments it takes. One
// that is not `wanted` is undefined. It reads `input` only for the weight's.
std::array<Tensor, 3> ConvolutionBackward(const Tensor& grad, const Tensor& input,
                                          const Tensor& weight, IntSpan stride, IntSpan padding,
                                          IntSpan dilation, bool transposed, IntSpan output_padding,
                                          int64_t groups, std::array<bool, 3> wanted);

}  // namespace aoti::shim::cpu
