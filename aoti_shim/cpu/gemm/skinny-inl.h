// Products with so few rows that their time goes to reading `b`. These kernels
// stream it once, in memory order, and pack nothing.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_GEMM_SKINNY_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_GEMM_SKINNY_INL_H_
#undef AOTI_SHIM_CPU_GEMM_SKINNY_INL_H_
#else
#define AOTI_SHIM_CPU_GEMM_SKINNY_INL_H_
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>

#include "aoti_shim/cpu/gemm/gemm_problem.h"
#include "aoti_shim/cpu/gemm/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {

inline constexpr int64_t kMaxSkinnyRows = 4;
inline constexpr int64_t kDotColumns = 4;

using FourFloats = hn::FixedTag<float, kDotColumns>;

template <typename Tag>
HWY_INLINE hn::Vec<FourFloats> AddBlocks(Tag /*tag*/, hn::Vec<Tag> values) {
  if constexpr (hn::MaxLanes(Tag()) == kDotColumns) {
    return values;
  } else {
    const hn::Half<Tag> half;
    return AddBlocks(half, hn::Add(hn::LowerHalf(half, values), hn::UpperHalf(half, values)));
  }
}

// Lane i of the result is the sum of the lanes of v[i].
HWY_INLINE hn::Vec<FourFloats> SumEach(const Vector (&v)[kDotColumns]) {
  const auto fold = [](Vector x, Vector y) HWY_ATTR {
    return hn::Add(hn::InterleaveLower(kFloats, x, y), hn::InterleaveUpper(kFloats, x, y));
  };
  return AddBlocks(kFloats, fold(fold(v[0], v[2]), fold(v[1], v[3])));
}

// Computes kRows by kDotColumns elements of `c`, from (row, col).
template <int64_t kRows>
HWY_INLINE void DotTile(const GemmProblem<float>& p, int64_t row, int64_t col) {
  const int64_t cols = std::min(kDotColumns, p.n - col);
  const int64_t ahead = col + 2 * kDotColumns <= p.n ? kDotColumns * p.b.col_stride : 0;
  Vector sums[kRows][kDotColumns];
  const float* columns[kDotColumns];
  AOTI_UNROLL
  for (int64_t j = 0; j < kDotColumns; ++j) {
    columns[j] = &p.b(0, col + std::min(j, cols - 1));
    AOTI_UNROLL
    for (int64_t i = 0; i < kRows; ++i) sums[i][j] = hn::Zero(kFloats);
  }
  const auto accumulate = [&](int64_t k, int64_t count) HWY_ATTR {
    AOTI_UNROLL
    for (int64_t j = 0; j < kDotColumns; ++j) {
      __builtin_prefetch(columns[j] + k + ahead, 0, 2);
      const Vector column = LoadUpTo(columns[j] + k, count);
      AOTI_UNROLL
      for (int64_t i = 0; i < kRows; ++i) {
        sums[i][j] = hn::MulAdd(LoadUpTo(&p.a(row + i, 0) + k, count), column, sums[i][j]);
      }
    }
  };
  int64_t k = 0;
  for (; k + kLanes <= p.k; k += kLanes) accumulate(k, kLanes);
  if (k < p.k) accumulate(k, p.k - k);

  AOTI_UNROLL
  for (int64_t i = 0; i < kRows; ++i) {
    HWY_ALIGN float totals[kDotColumns];
    hn::Store(SumEach(sums[i]), FourFloats(), totals);
    for (int64_t j = 0; j < cols; ++j) p.Finish(row + i, col + j, totals[j]);
  }
}

// For `a` and `b` that are both contiguous along k. `c` may have any strides.
[[gnu::flatten]] HWY_NOINLINE inline void MultiplyByDots(const GemmProblem<float>& problem) {
  const GemmProblem<float> p = problem;  // A copy that stores cannot alias.
  for (int64_t col = 0; col < p.n; col += kDotColumns) {
    int64_t row = 0;
    if constexpr (HWY_TARGET <= HWY_AVX3) {
      for (; row + 4 <= p.m; row += 4) DotTile<4>(p, row, col);
    }
    for (; row + 2 <= p.m; row += 2) DotTile<2>(p, row, col);
    if (row < p.m) DotTile<1>(p, row, col);
  }
}

// Adds a[row, k + i] times row k + i of `b` to `sums`, for each i below kDepth.
template <int64_t kDepth>
HWY_INLINE void AddScaledRows(const GemmProblem<float>& p, int64_t row, int64_t k, float* sums) {
  const int64_t ahead = k + 2 * kDepth <= p.k ? kDepth * p.b.row_stride : 0;
  Vector scalars[kDepth];
  AOTI_UNROLL
  for (int64_t i = 0; i < kDepth; ++i) scalars[i] = hn::Set(kFloats, p.a(row, k + i));
  const auto accumulate = [&](int64_t col, int64_t count) HWY_ATTR {
    Vector sum = hn::Load(kFloats, sums + col);
    AOTI_UNROLL
    for (int64_t i = 0; i < kDepth; ++i) {
      const float* source = &p.b(k + i, 0) + col;
      __builtin_prefetch(source + ahead, 0, 2);
      sum = hn::MulAdd(scalars[i], LoadUpTo(source, count), sum);
    }
    hn::Store(sum, kFloats, sums + col);
  };
  int64_t col = 0;
  for (; col + kLanes <= p.n; col += kLanes) accumulate(col, kLanes);
  if (col < p.n) accumulate(col, p.n - col);
}

// For at most kMaxSkinnyRows rows, where `b` and `c` have unit column stride.
[[gnu::flatten]] HWY_NOINLINE inline void MultiplyByScaledRows(const GemmProblem<float>& problem) {
  constexpr int64_t kBlockCols = 1024;
  constexpr int64_t kDepth = 4;
  HWY_ALIGN float sums[kMaxSkinnyRows][kBlockCols];
  for (int64_t first = 0; first < problem.n; first += kBlockCols) {
    const auto p = problem.Block(0, problem.m, first, std::min(kBlockCols, problem.n - first));
    for (int64_t row = 0; row < p.m; ++row) std::fill_n(sums[row], VectorsFor(p.n) * kLanes, 0.0F);
    int64_t k = 0;
    for (; k + kDepth <= p.k; k += kDepth) {
      for (int64_t row = 0; row < p.m; ++row) AddScaledRows<kDepth>(p, row, k, sums[row]);
    }
    for (; k < p.k; ++k) {
      for (int64_t row = 0; row < p.m; ++row) AddScaledRows<1>(p, row, k, sums[row]);
    }
    for (int64_t row = 0; row < p.m; ++row) {
      for (int64_t col = 0; col < p.n; col += kLanes) {
        FinishVector(p, row, col, p.n - col, hn::Load(kFloats, sums[row] + col));
      }
    }
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
