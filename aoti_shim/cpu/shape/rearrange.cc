#include "aoti_shim/cpu/shape/rearrange.h"

#include <algorithm>
#include <cstddef>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim::cpu {
namespace {

void Replace(const Tensor& slice, const Tensor& source) {
  Require(slice.sizes() == source.sizes(), "src must have sizes ", slice.sizes(), ", got ", source);
  Copy(slice, source);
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
  Tensor result = Clone(self);
  if (result.numel() == 0) return result;
  const int64_t width = self.element_size();
  for (int64_t axis = 0; axis < self.rank(); ++axis) {
    if (!axes[axis]) continue;
    const Lanes lanes(result, axis);
    const int64_t step = lanes.stride * width;
    ForEachRow({&lanes.starts}, CeilDiv(kElementGrain, lanes.size), [&](const Row& row) {
      for (int64_t i = 0; i < row.count; ++i) {
        std::byte* low = &row.At<std::byte>(0, i);
        for (std::byte* high = low + (lanes.size - 1) * step; low < high;
             low += step, high -= step) {
          std::swap_ranges(low, low + width, high);
        }
      }
    });
  }
  return result;
}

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
