// Sorting and order statistics. NaN counts as the largest value.
#pragma once

#include <array>
#include <cstdint>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// The chosen elements, and their int64 positions along the dimension.
using ValuesAndIndices = std::array<Tensor, 2>;

// Always stable. The results keep the order of the strides of `self`.
ValuesAndIndices Sort(const Tensor& self, int64_t dim, bool descending);

ValuesAndIndices TopK(const Tensor& self, int64_t k, int64_t dim, bool largest, bool sorted);

// The k-th smallest, counting from 1.
ValuesAndIndices KthValue(const Tensor& self, int64_t k, int64_t dim, bool keepdim);

// The smallest of the most frequent values.
ValuesAndIndices Mode(const Tensor& self, int64_t dim, bool keepdim);

// The lower of two middle values. Median is NaN where any element is, and NanMedian where all are.
ValuesAndIndices MedianAlong(const Tensor& self, int64_t dim, bool keepdim);
ValuesAndIndices NanMedianAlong(const Tensor& self, int64_t dim, bool keepdim);
Tensor Median(const Tensor& self);
Tensor NanMedian(const Tensor& self);

}  // namespace aoti::shim::cpu
