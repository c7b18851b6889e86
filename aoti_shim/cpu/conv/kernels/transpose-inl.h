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

#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE::conv {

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
  for (int64_t next = 0; next < cols; next += 4) {
    const int64_t col = std::min(next, cols - 4);
    Vector columns[4];
    LoadFourColumns(from + col, from_stride, columns);
    AOTI_UNROLL
    for (int64_t i = 0; i < 4; ++i) hn::StoreU(columns[i], kFloats, to + (col + i) * to_stride);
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
