#include "aoti_shim/cpu/shape/rearrange.h"

#include <algorithm>
#include <cstddef>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pointwise/spans.h"

namespace aoti::shim::cpu {
namespace {

void Replace(const Tensor& slice, const Tensor& source) {
  Require(slice.sizes() == source.sizes(), "src must have sizes ", slice.sizes(), ", got ", source);
  Copy(slice, source);
}

// Keeps of each row the columns from row + `first` to row + `last`.
Tensor Band(const Tensor& self, int64_t first, int64_t last) {
  Require(self.rank() >= 2, "expected a matrix or a batch of them, got ", self);
  Tensor result = Clone(self, MemoryFormat::kContiguous);
  const int64_t rows = self.size(-2);
  const int64_t columns = self.size(-1);
  if (result.numel() == 0) return result;
  const int64_t size = self.element_size();
  ParallelFor(0, result.numel() / columns, CeilDiv(kElementGrain, columns),
              [&](int64_t begin, int64_t end) {
                for (int64_t i = begin; i < end; ++i) {
                  const int64_t row = i % rows;
                  const int64_t start = std::clamp(first, -row, columns - row) + row;
                  const int64_t stop = std::clamp(last, -row - 1, columns - row - 1) + row + 1;
                  std::byte* const line = result.data<std::byte>() + i * columns * size;
                  std::fill(line, line + start * size, std::byte{});
                  std::fill(line + stop * size, line + columns * size, std::byte{});
                }
              });
  return result;
}

}  // namespace

Tensor ExpandTo(const Tensor& self, IntSpan sizes) {
  Dims resolved = sizes;
  const int64_t added = std::ssize(sizes) - self.rank();
  for (int64_t axis = 0; added >= 0 && axis < self.rank(); ++axis) {
    if (resolved[added + axis] == -1) resolved[added + axis] = self.size(axis);
  }
  Require(std::ranges::all_of(resolved, [](int64_t size) { return size >= 0; }), "cannot expand ",
          self, " to ", sizes);
  return Expand(self, resolved);
}

Tensor AsStrided(const Tensor& self, IntSpan sizes, IntSpan strides,
                 std::optional<int64_t> offset) {
  Require(sizes.size() == strides.size() && offset.value_or(0) >= 0, "sizes ", sizes, ", strides ",
          strides, " and offset ", offset.value_or(self.offset()), " describe no view");
  Tensor view = self.AsStrided(sizes, strides, offset.value_or(self.offset()));
  view.CheckInBounds();
  return view;
}

Tensor Unfold(const Tensor& self, int64_t dim, int64_t size, int64_t step) {
  const int64_t axis = WrapDim(dim, self.rank());
  const int64_t length = self.rank() > 0 ? self.size(axis) : 1;
  Require(size >= 0 && size <= length && step > 0, "dimension ", axis, " of ", self,
          " has no windows of size ", size, " and step ", step);
  Dims sizes = self.sizes();
  Dims strides = self.strides();
  sizes.push_back(size);
  strides.push_back(self.rank() > 0 ? self.stride(axis) : 1);
  if (self.rank() > 0) {
    sizes[axis] = (length - size) / step + 1;
    strides[axis] *= step;
  }
  return self.AsStrided(sizes, strides, self.offset());
}

Tensor Diagonal(const Tensor& self, int64_t offset, int64_t dim1, int64_t dim2) {
  const int64_t rows = WrapDim(dim1, self.rank());
  const int64_t columns = WrapDim(dim2, self.rank());
  Require(rows != columns, "a diagonal needs two different dimensions, got ", dim1, " and ", dim2);
  const int64_t first_row = -std::clamp<int64_t>(offset, -self.size(rows), 0);
  const int64_t first_column = std::clamp<int64_t>(offset, 0, self.size(columns));
  const int64_t length = std::min(self.size(rows) - first_row, self.size(columns) - first_column);
  Dims sizes = self.sizes();
  Dims strides = self.strides();
  for (const int64_t axis : {std::max(rows, columns), std::min(rows, columns)}) {
    sizes.erase(axis);
    strides.erase(axis);
  }
  sizes.push_back(length);
  strides.push_back(self.stride(rows) + self.stride(columns));
  const int64_t skipped = first_row * self.stride(rows) + first_column * self.stride(columns);
  return self.AsStrided(sizes, strides, self.offset() + (length > 0 ? skipped : 0));
}

Tensor SqueezeDims(const Tensor& self, IntSpan dims) {
  const AxisSet axes = ToAxisSet(dims, self.rank());
  Tensor view = self;
  for (int64_t axis = self.rank(); axis-- > 0;) {
    if (axes[axis]) view = Squeeze(view, axis);
  }
  return view;
}

std::vector<Tensor> SplitWithSizes(const Tensor& self, IntSpan lengths, int64_t dim) {
  std::vector<Tensor> parts;
  parts.reserve(lengths.size());
  int64_t start = 0;
  for (const int64_t length : lengths) {
    parts.push_back(Narrow(self, dim, start, length));
    start += length;
  }
  Require(start == self.size(dim), "the sizes ", lengths, " must add up to ", self.size(dim));
  return parts;
}

std::vector<Tensor> SplitEvenly(const Tensor& self, int64_t length, int64_t dim) {
  const int64_t size = self.size(dim);
  Require(length > 0 || (length == 0 && size == 0), "cannot split ", self, " into parts of ",
          length);
  std::vector<Tensor> parts;
  int64_t start = 0;
  do {
    start += parts.emplace_back(Narrow(self, dim, start, std::min(length, size - start))).size(dim);
  } while (start < size);
  return parts;
}

std::vector<Tensor> Unbind(const Tensor& self, int64_t dim) {
  std::vector<Tensor> slices;
  slices.reserve(self.size(dim));
  for (int64_t i = 0; i < self.size(dim); ++i) slices.push_back(Select(self, dim, i));
  return slices;
}

Tensor CopyLike(const Tensor& self, const Tensor& source) {
  Tensor result =
      HasRepeatedElements(self.sizes(), self.strides())
          ? EmptyLike(self, self.dtype())
          : Tensor::EmptyStrided(self.dtype(), self.sizes(), self.strides(), self.device());
  Copy(result, source);
  return result;
}

Tensor Flip(const Tensor& self, IntSpan dims) {
  const AxisSet axes = ToAxisSet(dims, self.rank());
  Tensor result = EmptyLike(self, self.dtype());
  if (result.numel() == 0) return result;
  // A view that runs backward. Only the loop below, which takes any steps, may see it.
  Dims strides = self.strides();
  int64_t offset = self.offset();
  for (int64_t axis = 0; axis < self.rank(); ++axis) {
    if (!axes[axis]) continue;
    offset += (self.size(axis) - 1) * strides[axis];
    strides[axis] = -strides[axis];
  }
  const Tensor backward = self.AsStrided(self.sizes(), strides, offset);
  ForEachRow({&result, &backward}, kElementGrain, [size = self.element_size()](const Row& row) {
    GatherElements(row.data[0], row.data[1], row.step[1], row.count, size);
  });
  return result;
}

Tensor LowerTriangle(const Tensor& self, int64_t offset) { return Band(self, INT64_MIN, offset); }
Tensor UpperTriangle(const Tensor& self, int64_t offset) { return Band(self, offset, INT64_MAX); }

Tensor SliceScatter(const Tensor& self, const Tensor& source, int64_t dim,
                    std::optional<int64_t> start, std::optional<int64_t> end, int64_t step) {
  Tensor result = CopyLike(self, self);
  Replace(Slice(result, dim, start, end, step), source);
  return result;
}

Tensor SelectScatter(const Tensor& self, const Tensor& source, int64_t dim, int64_t index) {
  Tensor result = CopyLike(self, self);
  Replace(Select(result, dim, index), source);
  return result;
}

}  // namespace aoti::shim::cpu
