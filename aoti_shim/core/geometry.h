// Arithmetic on sizes and strides, by PyTorch's rules. Compiled code relies on
// an operator's output strides, so these rules are part of the ABI.
#pragma once

#include <aoti/device.h>

#include <cstdint>

#include "aoti_shim/core/dims.h"

namespace aoti::shim {

inline int64_t Product(IntSpan sizes) {
  int64_t product = 1;
  for (const int64_t size : sizes) product *= size;
  return product;
}

constexpr int64_t CeilDiv(int64_t a, int64_t b) { return (a + b - 1) / b; }

// Maps `dim` in [-rank, rank) to [0, rank). A scalar counts as rank 1. Throws
// if it is out of range.
int64_t WrapDim(int64_t dim, int64_t rank);

// Dense strides. A channels-last format needs rank 4, or 5 for the 3-d one.
Dims DenseStrides(IntSpan sizes, MemoryFormat format = MemoryFormat::kContiguous);

// Dense strides that keep the order of `strides`, as preserve_format does for a
// tensor with gaps or overlaps.
Dims DenseStridesLike(IntSpan sizes, IntSpan strides);

// The axes from the fastest-moving to the slowest.
Dims AxesByStride(IntSpan sizes, IntSpan strides);

bool IsContiguous(IntSpan sizes, IntSpan strides, MemoryFormat format = MemoryFormat::kContiguous);

// Whether some permutation of the axes is contiguous.
bool IsDense(IntSpan sizes, IntSpan strides);

// Whether two indices are known to name one element, because a stride is 0.
bool HasRepeatedElements(IntSpan sizes, IntSpan strides);

// Whether two sets of strides address the same elements.
bool AreEquivalentStrides(IntSpan sizes, IntSpan a, IntSpan b);

// The format that the order of the strides suggests (suggest_memory_format).
MemoryFormat SuggestMemoryFormat(IntSpan sizes, IntSpan strides);

// The bytes that a view spans from its first element. Throws on negative sizes
// or strides, and on overflow.
int64_t SpannedBytes(IntSpan sizes, IntSpan strides, int64_t element_size);

// Throws if the shapes do not broadcast.
Dims BroadcastSizes(IntSpan a, IntSpan b);

}  // namespace aoti::shim
