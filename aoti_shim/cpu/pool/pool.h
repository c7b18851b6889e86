// Pooling over the last `axes` dimensions, 2 or 3, of [channels, ...] or [batch, channels, ...].
//
// A max pooling returns the maxima and their positions in the flattened pooled dimensions.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

Tensor AvgPool(int64_t axes, const Tensor& self, IntSpan kernel_size, IntSpan stride,
               IntSpan padding, bool ceil_mode, bool count_include_pad,
               std::optional<int64_t> divisor_override);

Tensor AdaptiveAvgPool(int64_t axes, const Tensor& self, IntSpan output_size);

std::array<Tensor, 2> MaxPool(int64_t axes, const Tensor& self, IntSpan kernel_size, IntSpan stride,
                              IntSpan padding, IntSpan dilation, bool ceil_mode);

// quantized::max_pool2d, which gives no positions.
Tensor MaxPoolOfBytes(const Tensor& self, IntSpan kernel_size, IntSpan stride, IntSpan padding,
                      IntSpan dilation, bool ceil_mode);

std::array<Tensor, 2> AdaptiveMaxPool(int64_t axes, const Tensor& self, IntSpan output_size);

// `random_samples` is [batch, channels, axes], and shifts each channel's windows.
std::array<Tensor, 2> FractionalMaxPool(int64_t axes, const Tensor& self, IntSpan kernel_size,
                                        IntSpan output_size, const Tensor& random_samples);

// Puts each element where its index says, among zeros. Throws if one is out of range.
Tensor MaxUnpool(int64_t axes, const Tensor& self, const Tensor& indices, IntSpan output_size);
// The stride and the padding are only checked, as the indices say all.
Tensor MaxUnpool3d(const Tensor& self, const Tensor& indices, IntSpan output_size, IntSpan stride,
                   IntSpan padding);

}  // namespace aoti::shim::cpu
