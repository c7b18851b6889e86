#include "aoti_shim/core/geometry.h"

#include <algorithm>
#include <utility>

#include "base/fail.h"

namespace aoti::shim {
namespace {

size_t RankOf(MemoryFormat channels_last) {
  return channels_last == MemoryFormat::kChannelsLast ? 4 : 5;
}

bool IsChannelsLast(MemoryFormat format) {
  return format == MemoryFormat::kChannelsLast || format == MemoryFormat::kChannelsLast3d;
}

// The axes from the fastest-moving to the slowest.
Dims AxisOrder(size_t rank, MemoryFormat format) {
  Dims order(rank);
  for (size_t i = 0; i < rank; ++i) order[i] = static_cast<int64_t>(rank - 1 - i);
  if (IsChannelsLast(format)) std::rotate(order.begin(), order.end() - 2, order.end() - 1);
  return order;
}

// `axis_at(i)` is the ith fastest-moving axis.
template <typename AxisAt>
Dims StridesInOrder(IntSpan sizes, const AxisAt& axis_at) {
  Dims strides(sizes.size());
  int64_t extent = 1;
  for (size_t i = 0; i < sizes.size(); ++i) {
    const size_t axis = axis_at(i);
    strides[axis] = extent;
    if (__builtin_mul_overflow(extent, std::max<int64_t>(sizes[axis], 1), &extent)) {
      Fail(ErrorCode::kInvalidArgument, "sizes ", sizes, " are too large");
    }
  }
  return strides;
}

bool IsPackedInOrder(IntSpan sizes, IntSpan strides, IntSpan order) {
  int64_t expected = 1;
  for (const int64_t axis : order) {
    if (sizes[axis] != 1 && strides[axis] != expected) return false;
    expected *= sizes[axis];
  }
  return true;
}

}  // namespace

int64_t WrapDim(int64_t dim, int64_t rank) {
  const int64_t limit = std::max<int64_t>(rank, 1);
  if (dim < -limit || dim >= limit) {
    Fail(ErrorCode::kInvalidArgument, "dimension ", dim, " is out of range for a tensor of rank ",
         rank);
  }
  return dim < 0 ? dim + limit : dim;
}

Dims DenseStrides(IntSpan sizes, MemoryFormat format) {
  if (!IsChannelsLast(format))
    return StridesInOrder(sizes, [&](size_t i) { return sizes.size() - 1 - i; });
  if (sizes.size() != RankOf(format)) {
    Fail(ErrorCode::kInvalidArgument, "this channels-last format needs rank ", RankOf(format),
         ", got sizes ", sizes);
  }
  const Dims order = AxisOrder(sizes.size(), format);
  return StridesInOrder(sizes, [&](size_t i) { return order[i]; });
}

Dims AxesByStride(IntSpan sizes, IntSpan strides) {
  // An insertion sort, because a stride of 0 is unordered against every other.
  Dims order = AxisOrder(sizes.size(), MemoryFormat::kContiguous);
  for (size_t next = 1; next < order.size(); ++next) {
    size_t moving = next;
    for (size_t other = next; other-- > 0;) {
      const int64_t a = order[other];
      const int64_t b = order[moving];
      if (strides[a] == 0 || strides[b] == 0) continue;
      if (strides[a] < strides[b]) break;
      if (strides[a] > strides[b] || sizes[a] > sizes[b]) {
        std::swap(order[other], order[moving]);
        moving = other;
      }
    }
  }
  return order;
}

Dims DenseStridesLike(IntSpan sizes, IntSpan strides) {
  const Dims order = AxesByStride(sizes, strides);
  return StridesInOrder(sizes, [&](size_t i) { return order[i]; });
}

bool IsContiguous(IntSpan sizes, IntSpan strides, MemoryFormat format) {
  if (IsChannelsLast(format)) {
    if (sizes.size() != RankOf(format)) return false;
  } else if (Product(sizes) == 0) {
    return true;
  }
  return IsPackedInOrder(sizes, strides, AxisOrder(sizes.size(), format));
}

bool IsDense(IntSpan sizes, IntSpan strides) {
  return IsContiguous(sizes, strides) ||
         IsPackedInOrder(sizes, strides, AxesByStride(sizes, strides));
}

bool HasRepeatedElements(IntSpan sizes, IntSpan strides) {
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] > 1 && strides[axis] == 0) return Product(sizes) != 0;
  }
  return false;
}

bool AreEquivalentStrides(IntSpan sizes, IntSpan a, IntSpan b) {
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    if (sizes[axis] > 1 && a[axis] != b[axis]) return Product(sizes) == 0;
  }
  return true;
}

MemoryFormat SuggestMemoryFormat(IntSpan sizes, IntSpan strides) {
  if ((sizes.size() != 4 && sizes.size() != 5) || strides[1] == 0) return MemoryFormat::kContiguous;
  const MemoryFormat candidate =
      sizes.size() == 4 ? MemoryFormat::kChannelsLast : MemoryFormat::kChannelsLast3d;
  int64_t extent = 0;
  for (const int64_t axis : AxisOrder(sizes.size(), candidate)) {
    // [N, 1, 1, 1] fits both formats, and PyTorch calls it contiguous.
    const bool ambiguous = axis == 0 && extent == strides[1];
    if (sizes[axis] == 0 || strides[axis] < extent || ambiguous) return MemoryFormat::kContiguous;
    extent = strides[axis] * sizes[axis];
  }
  return candidate;
}

int64_t SpannedBytes(IntSpan sizes, IntSpan strides, int64_t element_size) {
  int64_t span = 1;
  int64_t count = 1;
  bool invalid = false;
  for (size_t axis = 0; axis < sizes.size(); ++axis) {
    int64_t reach = 0;
    invalid |= sizes[axis] < 0 || strides[axis] < 0 ||
               __builtin_mul_overflow(count, sizes[axis], &count) ||
               __builtin_mul_overflow(sizes[axis] - 1, strides[axis], &reach) ||
               __builtin_add_overflow(span, reach, &span);
  }
  if (invalid || __builtin_mul_overflow(span, element_size, &span)) {
    Fail(ErrorCode::kInvalidArgument, "sizes ", sizes, " with strides ", strides,
         " are negative or too large");
  }
  return count == 0 ? 0 : span;
}

Dims BroadcastSizes(IntSpan a, IntSpan b) {
  const IntSpan shorter = a.size() < b.size() ? a : b;
  Dims result = a.size() < b.size() ? b : a;
  for (size_t i = 0; i < shorter.size(); ++i) {
    int64_t& size = result[result.size() - shorter.size() + i];
    if (size == 1) size = shorter[i];
    if (shorter[i] != size && shorter[i] != 1) {
      Fail(ErrorCode::kInvalidArgument, "shapes ", a, " and ", b, " do not broadcast");
    }
  }
  return result;
}

}  // namespace aoti::shim
