// Cumulative operators. Results are contiguous.
#pragma once

#include <cstdint>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// These convert `self` to `dtype` first. By default, bools and integers become int64.
Tensor Cumsum(const Tensor& self, int64_t dim, std::optional<DType> dtype);
Tensor Cumprod(const Tensor& self, int64_t dim, std::optional<DType> dtype);

}  // namespace aoti::shim::cpu
