#pragma once

#include <cstdint>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cuda {

// As cpu::Convolution, in floating dtypes, with the strides that PyTorch's CUDA back ends give.
Tensor Convolution(const Tensor& input, const Tensor& weight, const Tensor& bias, IntSpan stride,
                   IntSpan padding, IntSpan dilation, bool transposed, IntSpan output_padding,
                   int64_t groups);

}  // namespace aoti::shim::cuda
