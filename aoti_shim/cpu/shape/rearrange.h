// Views beyond those of core/views.h, and copies that only move elements.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Expand, where a size of -1 keeps that of `self`.
Tensor ExpandTo(const Tensor& self, IntSpan sizes);

// Throws if the view leaves the storage.
Tensor AsStrided(const Tensor& self, IntSpan sizes, IntSpan strides, std::optional<int64_t> offset);

// Windows of `size` elements along `dim`, `step` apart, in a new last dimension.
Tensor Unfold(const Tensor& self, int64_t dim, int64_t size, int64_t step);

Tensor Diagonal(const Tensor& self, int64_t offset, int64_t dim1, int64_t dim2);
Tensor SqueezeDims(const Tensor& self, IntSpan dims);
std::vector<Tensor> SplitWithSizes(const Tensor& self, IntSpan lengths, int64_t dim);
// The last part may be shorter than `length`.
std::vector<Tensor> SplitEvenly(const Tensor& self, int64_t length, int64_t dim);
std::vector<Tensor> Unbind(const Tensor& self, int64_t dim);

// `source`, broadcast and converted, in a new tensor with the strides of `self`, gaps included.
// It is dense if `self` has repeated elements.
Tensor CopyLike(const Tensor& self, const Tensor& source);

Tensor Flip(const Tensor& self, IntSpan dims);

// A copy of `self` in which a slice is replaced by `source`.
Tensor SliceScatter(const Tensor& self, const Tensor& source, int64_t dim,
                    std::optional<int64_t> start, std::optional<int64_t> end, int64_t step);
Tensor SelectScatter(const Tensor& self, const Tensor& source, int64_t dim, int64_t index);

// Each matrix with zeros above, or below, the diagonal that lies `offset` above the main one.
Tensor LowerTriangle(const Tensor& self, int64_t offset);
Tensor UpperTriangle(const Tensor& self, int64_t offset);

}  // namespace aoti::shim::cpu
