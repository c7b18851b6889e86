// Pooling. Their namesakes in cpu/pool give the contracts.
#pragma once

#include <array>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cuda {

Tensor AvgPool(int64_t axes, const Tensor& self, IntSpan kernel_size, IntSpan stride,
               IntSpan padding, bool ceil_mode, bool count_include_pad,
               std::optional<int64_t> divisor_override);
Tensor AdaptiveAvgPool(int64_t axes, const Tensor& self, IntSpan output_size);
std::array<Tensor, 2> MaxPool(int64_t axes, const Tensor& self, IntSpan kernel_size, IntSpan stride,
                              IntSpan padding, IntSpan dilation, bool ceil_mode);
std::array<Tensor, 2> AdaptiveMaxPool(int64_t axes, const Tensor& self, IntSpan output_size);

}  // namespace aoti::shim::cuda
