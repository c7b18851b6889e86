// Transposes, which put output channels in the lanes of a vector.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_CONV_KERNELS_TRANSPOSE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_CONV_KERNELS_TRANSPOSE_INL_H_
#undef AOTI_SHIM_CPU_CONV_KERNELS_TRANSPOSE_INL_H_
#else
#define AOTI_SHIM_CPU_CONV_KERNELS_TRANSPOSE_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>

#include "aoti_shim/cpu/gemm/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE::conv {

// Fills each block of four lanes from an address `stride` past that of the block before.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> LoadBlocks(Tag tag, const float* from, int64_t stride) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return hn::LoadU(tag, from);
  } else {
    const hn::Half<Tag> half;
    const float* const upper = from + stride * int64_t{hn::MaxLanes(half) / 4};
    return hn::Combine(tag, LoadBlocks(half, upper, stride), LoadBlocks(half, from, stride));
  }
}

// Writes the transpose of from[rows, cols] to to[cols, rows], for at most kLanes rows.
HWY_NOINLINE inline void TransposeStrip(const float* HWY_RESTRICT from, int64_t from_stride,
                                        int64_t rows, int64_t cols, float* HWY_RESTRICT to,
                                        int64_t to_stride) {
  if (rows < kLanes || cols < 4) {
    for (int64_t col = 0; col < cols; ++col) {
      for (int64_t i = 0; i < rows; ++i) to[col * to_stride + i] = from[i * from_stride + col];
    }
    return;
  }
  // The loads put each row in its block, so no shuffle has to cross blocks.
  for (int64_t next = 0; next < cols; next += 4) {
    const int64_t col = std::min(next, cols - 4);
    const auto load = [&](int64_t row) HWY_ATTR {
      return LoadBlocks(kFloats, from + row * from_stride + col, 4 * from_stride);
    };
    const Vector row0 = load(0);
    const Vector row1 = load(1);
    const Vector row2 = load(2);
    const Vector row3 = load(3);
    const auto store_pair = [&](Vector even, Vector odd, int64_t first) HWY_ATTR {
      hn::StoreU(hn::InterleaveLower(kFloats, even, odd), kFloats, to + first * to_stride);
      hn::StoreU(hn::InterleaveUpper(kFloats, even, odd), kFloats, to + (first + 1) * to_stride);
    };
    store_pair(hn::InterleaveLower(kFloats, row0, row2), hn::InterleaveLower(kFloats, row1, row3),
               col);
    store_pair(hn::InterleaveUpper(kFloats, row0, row2), hn::InterleaveUpper(kFloats, row1, row3),
               col + 2);
  }
}

// The same for any number of rows. Each row of `to` is padded with zeros to whole vectors.
inline void TransposePadded(const float* from, int64_t from_stride, int64_t rows, int64_t cols,
                            float* to, int64_t to_stride) {
  for (int64_t row = 0; row < rows; row += kLanes) {
    if (rows - row < kLanes) {
      for (int64_t col = 0; col < cols; ++col) {
        hn::StoreU(hn::Zero(kFloats), kFloats, to + col * to_stride + row);
      }
    }
    TransposeStrip(from + row * from_stride, from_stride, std::min(kLanes, rows - row), cols,
                   to + row, to_stride);
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE::conv
HWY_AFTER_NAMESPACE();

#endif
