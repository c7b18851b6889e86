// Operators that move elements between the channels of an image and its pixels.
#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// From [..., c * factor^2, h, w] to [..., c, h * factor, w * factor], and back.
Tensor PixelShuffle(const Tensor& self, int64_t factor);
Tensor PixelUnshuffle(const Tensor& self, int64_t factor);

// Adds up patches, given as [batch, channels * taps, patches], into images. The batch is optional.
Tensor ColumnsToImage(const Tensor& self, IntSpan output_size, IntSpan kernel_size,
                      IntSpan dilation, IntSpan padding, IntSpan stride);

}  // namespace aoti::shim::cpu
