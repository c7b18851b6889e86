// Where a tensor is largest or smallest. The first NaN wins, or else the first of equal elements.
#pragma once

#include <array>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// The extremes along `dim`, and their int64 positions.
std::array<Tensor, 2> MaxAlong(const Tensor& self, int64_t dim, bool keepdim);
std::array<Tensor, 2> MinAlong(const Tensor& self, int64_t dim, bool keepdim);

// Without a `dim`, the position is in the flattened tensor.
Tensor Argmax(const Tensor& self, std::optional<int64_t> dim, bool keepdim);
Tensor Argmin(const Tensor& self, std::optional<int64_t> dim, bool keepdim);

}  // namespace aoti::shim::cpu
