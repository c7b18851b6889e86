// Operators that visit the true elements of a mask, in row-major order.
#pragma once

#include <cstdint>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// A row of coordinates for each element that is not zero. Column-major, as PyTorch's is.
Tensor Nonzero(const Tensor& self);

// Exactly `size` of those rows, cut short or padded with `fill_value`. Row-major.
Tensor NonzeroStatic(const Tensor& self, int64_t size, int64_t fill_value);

// These broadcast `self` and `mask` together.
Tensor MaskedSelect(const Tensor& self, const Tensor& mask);
Tensor MaskedScatter(const Tensor& self, const Tensor& mask, const Tensor& source);

// The gradient of the source of MaskedScatter, which had `sizes`.
Tensor MaskedScatterBackward(const Tensor& grad, const Tensor& mask, IntSpan sizes);

}  // namespace aoti::shim::cpu
