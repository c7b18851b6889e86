// The checks and the arithmetic that every implementation of convolution shares.
#pragma once

#include <cstdint>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// A convolution's arguments, checked. The first four lists have one entry for
// each spatial dimension.
struct ConvShape {
  Dims stride;
  Dims padding;
  Dims dilation;
  Dims output_padding;  // Zeros unless transposed.
  int64_t groups = 1;
  bool transposed = false;
  Dims output_sizes;

  // Whether output_padding reaches the stride, which only dilation allows.
  bool has_wide_output_padding() const;
};

// Takes the arguments of Convolution, and throws kInvalidArgument where PyTorch
// refuses them.
ConvShape CheckConvolution(const Tensor& input, const Tensor& weight, const Tensor& bias,
                           IntSpan stride, IntSpan padding, IntSpan dilation, bool transposed,
                           IntSpan output_padding, int64_t groups);

// The strides that PyTorch gives the output, which compiled code relies on.
Dims ConvOutputStrides(const Tensor& input, const Tensor& weight, const ConvShape& shape);

}  // namespace aoti::shim::cpu
