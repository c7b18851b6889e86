#include "aoti_shim/cpu/shape/repeat.h"

#include <algorithm>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/index/index_select.h"
#include "aoti_shim/cpu/index/make_indices.h"
#include "aoti_shim/cpu/shape/cat.h"
#include "aoti_shim/cpu/shape/rearrange.h"

namespace aoti::shim::cpu {
namespace {

Tensor RollAlong(const Tensor& self, int64_t shift, int64_t dim) {
  if (self.numel() == 0) return Clone(self);
  const int64_t size = self.size(dim);
  const int64_t start = (size - shift % size) % size;
  return Cat({Narrow(self, dim, start, size - start), Narrow(self, dim, 0, start)}, dim);
}

}  // namespace

Tensor RepeatSlices(const Tensor& self, const Tensor& repeats, std::optional<int64_t> dim,
                    std::optional<int64_t> output_size) {
  const Tensor source = dim ? self : Reshape(self, {self.numel()});
  const int64_t slices = source.size(dim.value_or(0));
  Require(repeats.rank() <= 1 && (repeats.numel() == 1 || repeats.numel() == slices),
          "expected one count of repeats, or ", slices, ", got ", repeats);
  const Tensor index = RepeatInterleave(Expand(repeats, {slices}), output_size);
  return IndexSelect(source, dim.value_or(0), index);
}

Tensor Roll(const Tensor& self, IntSpan shifts, IntSpan dims) {
  if (dims.empty() && shifts.size() == 1) {
    return View(RollAlong(Reshape(self, {self.numel()}), shifts[0], 0), self.sizes());
  }
  Require(!shifts.empty() && shifts.size() == dims.size(),
          "expected a shift for each of the dimensions ", dims, ", got ", shifts);
  Tensor result = self;
  for (size_t i = 0; i < dims.size(); ++i) result = RollAlong(result, shifts[i], dims[i]);
  return result;
}

Tensor Repeat(const Tensor& self, IntSpan repeats) {
  Require(std::ssize(repeats) >= self.rank() &&
              std::ranges::all_of(repeats, [](int64_t n) { return n >= 0; }),
          "expected a count of at least 0 for each dimension of ", self, ", got ", repeats);
  Tensor tile = self;
  while (tile.rank() < std::ssize(repeats)) tile = Unsqueeze(tile, 0);
  Dims sizes = tile.sizes();
  for (size_t axis = 0; axis < repeats.size(); ++axis) {
    Require(!__builtin_mul_overflow(sizes[axis], repeats[axis], &sizes[axis]), "the repeats ",
            repeats, " are too many");
  }
  Tensor result = Tensor::Empty(self.dtype(), sizes);
  if (result.numel() == 0) return result;
  Tensor tiles = result;
  for (int64_t axis = 0; axis < tile.rank(); ++axis)
    tiles = Unfold(tiles, axis, tile.size(axis), tile.size(axis));
  Copy(tiles, tile);
  return result;
}

}  // namespace aoti::shim::cpu
