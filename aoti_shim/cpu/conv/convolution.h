#pragma once

#include <cstdint>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// aten::convolution in one to three spatial dimensions, for floats and integers.
// `bias` may be undefined, and a list of one value applies to every dimension.
Tensor Convolution(const Tensor& input, const Tensor& weight, const Tensor& bias, IntSpan stride,
                   IntSpan padding, IntSpan dilation, bool transposed, IntSpan output_padding,
                   int64_t groups);

}  // namespace aoti::shim::cpu
