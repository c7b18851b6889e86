// Copies into the panels that tiles read, and out of the transposed sums that they write.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_GEMM_PACK_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_GEMM_PACK_INL_H_
#undef AOTI_SHIM_CPU_GEMM_PACK_INL_H_
#else
#define AOTI_SHIM_CPU_GEMM_PACK_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "aoti_shim/cpu/gemm/widen-inl.h"
#include "aoti_shim/cpu/simd/gemm_problem.h"
#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {

// The distance between the rows of a panel of `cols` columns.
constexpr int64_t PanelStride(int64_t cols) { return VectorsFor(cols) * kLanes; }

// Loads the columns of a whole square whose rows are `stride` apart.
template <typename T>
HWY_INLINE void LoadTransposed(const T* from, int64_t stride, Vector (&columns)[kLanes]) {
  if constexpr (kLanes == 8 && std::is_same_v<T, float>) {
    LoadFourColumns(from, stride, columns);
    LoadFourColumns(from + 4, stride, columns + 4);
  } else {
    AOTI_UNROLL
    for (int64_t i = 0; i < kLanes; ++i) columns[i] = LoadWide(from + i * stride);
    TransposeSquare(columns);
  }
}

// Copies from[rows, cols] to aligned rows of floats, `stride` apart and padded to whole vectors.
template <typename T>
HWY_NOINLINE void CopyRows(const Matrix<const T> from, int64_t rows, int64_t cols,
                           float* HWY_RESTRICT to, int64_t stride) {
  for (int64_t row = 0; row < rows; ++row, to += stride) {
    const T* const source = &from(row, 0);
    int64_t col = 0;
    if (from.col_stride == 1) {
      for (; col + kLanes <= cols; col += kLanes) {
        hn::Store(LoadWide(source + col), kFloats, to + col);
      }
    }
    for (; col < cols; col += kLanes) {
      hn::Store(LoadWide(source + col * from.col_stride, from.col_stride, cols - col), kFloats,
                to + col);
    }
  }
}

// Copies from[rows, cols] to an aligned panel. The padding repeats a value or is zero.
template <typename T>
[[gnu::flatten]] HWY_NOINLINE void PackPanel(const Matrix<const T> from, int64_t rows, int64_t cols,
                                             float* HWY_RESTRICT panel) {
  const int64_t stride = PanelStride(cols);
  if (from.row_stride != 1 || from.col_stride <= 1) {
    CopyRows(from, rows, cols, panel, stride);
    return;
  }
  for (int64_t col = 0; col < cols; col += kLanes) {
    const T* const source = &from(0, col);
    int64_t row = 0;
    if (col + kLanes <= cols && rows >= kLanes) {
      for (; row < rows; row += kLanes) {
        row = std::min(row, rows - kLanes);  // The last square may overlap the one before.
        // The columns are too short for the processor to see the next ones coming.
        if (row % kPerLine<T> == 0 && rows > kPerLine<T>) {
          for (int64_t i = kLanes; i < 2 * kLanes; ++i) Fetch(source + i * from.col_stride + row);
        }
        Vector square[kLanes];
        LoadTransposed(source + row, from.col_stride, square);
        AOTI_UNROLL
        for (int64_t i = 0; i < kLanes; ++i) {
          hn::Store(square[i], kFloats, panel + (row + i) * stride + col);
        }
      }
    }
    for (; row < rows; row += kLanes) {
      HWY_ALIGN float edge[kLanes * kLanes];
      for (int64_t i = 0; i < kLanes; ++i) {
        hn::Store(col + i < cols ? LoadWide(source + i * from.col_stride + row, 1, rows - row)
                                 : hn::Zero(kFloats),
                  kFloats, edge + i * kLanes);
      }
      Vector square[kLanes];
      LoadTransposed(edge, kLanes, square);
      AOTI_UNROLL
      for (int64_t i = 0; i < kLanes; ++i) {
        if (row + i < rows) hn::Store(square[i], kFloats, panel + (row + i) * stride + col);
      }
    }
  }
}

// Finishes all of `problem.c` from sums[n, m], whose rows are aligned, padded to
// whole vectors, and `stride` apart.
[[gnu::flatten]] HWY_NOINLINE inline void FinishTransposed(const GemmProblem<float>& problem,
                                                           const float* sums, int64_t stride) {
  const GemmProblem<float> p = problem;  // A copy that stores cannot alias.
  const bool added = p.addend.data != nullptr;
  const Vector alpha = hn::Set(kFloats, p.alpha);
  const Vector beta = hn::Set(kFloats, p.beta);
  for (int64_t row = 0; row < p.m; row += kLanes) {
    int64_t col = 0;
    if (row + kLanes <= p.m && (!added || p.addend.col_stride == 1)) {
      for (; col + kLanes <= p.n; col += kLanes) {
        Vector square[kLanes];
        LoadTransposed(sums + col * stride + row, stride, square);
        AOTI_UNROLL
        for (Vector& values : square) values = hn::Mul(values, alpha);
        if (added) {
          const float* const addend = &p.addend(row, 0) + col;
          AOTI_UNROLL
          for (int64_t i = 0; i < kLanes; ++i) {
            square[i] = hn::MulAdd(LoadWide(addend + i * p.addend.row_stride), beta, square[i]);
          }
        }
        float* const to = &p.c(row, 0) + col;
        AOTI_UNROLL
        for (int64_t i = 0; i < kLanes; ++i)
          hn::StoreU(square[i], kFloats, to + i * p.c.row_stride);
      }
    }
    for (; col < p.n; col += kLanes) {
      Vector square[kLanes];
      AOTI_UNROLL
      for (int64_t i = 0; i < kLanes; ++i) {
        square[i] = hn::Load(kFloats, sums + std::min(col + i, p.n - 1) * stride + row);
      }
      TransposeSquare(square);
      HWY_ALIGN float rows[kLanes][kLanes];
      AOTI_UNROLL
      for (int64_t i = 0; i < kLanes; ++i) hn::Store(square[i], kFloats, rows[i]);
      for (int64_t i = 0; i < std::min(kLanes, p.m - row); ++i) {
        FinishVector(p, row + i, col, p.n - col, hn::Load(kFloats, rows[i]));
      }
    }
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
