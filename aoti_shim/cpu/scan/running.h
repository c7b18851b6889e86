// Running extremes and their smooth counterpart. Results are contiguous.
#pragma once

#include <array>
#include <cstdint>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// The extreme so far and its latest index. Everything from a NaN on is NaN.
std::array<Tensor, 2> Cummax(const Tensor& self, int64_t dim);
std::array<Tensor, 2> Cummin(const Tensor& self, int64_t dim);

// log(cumsum(exp(self))), without overflow.
Tensor LogCumsumExp(const Tensor& self, int64_t dim);

}  // namespace aoti::shim::cpu
