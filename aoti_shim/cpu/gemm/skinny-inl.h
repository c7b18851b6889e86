// Products with so few rows that their time goes to reading `b`. These kernels
// read it once and pack nothing. They read four distant parts of it, each in memory
// order: neighbouring rows would share pages, which defeats the processor's prefetcher.
//
// `b` is passed beside the problem, whose own is ignored, since it may be of a narrower type.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_GEMM_SKINNY_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_GEMM_SKINNY_INL_H_
#undef AOTI_SHIM_CPU_GEMM_SKINNY_INL_H_
#else
#define AOTI_SHIM_CPU_GEMM_SKINNY_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <iterator>

#include "aoti_shim/cpu/gemm/float_kernels.h"
#include "aoti_shim/cpu/gemm/widen-inl.h"
#include "aoti_shim/cpu/simd/gemm_problem.h"
#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {

inline constexpr int64_t kDotRows = HWY_TARGET <= HWY_AVX3 ? 4 : 3;
inline constexpr int64_t kDotColumns = 4;

// How far ahead each stream is fetched.
inline constexpr int64_t kLeadBytes = HWY_TARGET <= HWY_AVX3 ? 1024 : 256;

// That distance in elements, in a stream of `count` runs of `length` that start `stride` apart.
template <typename T>
constexpr int64_t Ahead(int64_t count, int64_t length, int64_t stride) {
  constexpr int64_t kLead = kLeadBytes / sizeof(T);
  if (count * length <= kLead) return 0;
  return stride == length ? kLead : (kLead + length - 1) / length * stride;
}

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

// Computes kRows rows of `c` from `row`, in kDotColumns columns that are `gap` apart from `col`.
// Meanwhile it fetches what lies `ahead` elements further on.
template <int64_t kRows, typename T>
HWY_INLINE void DotTile(const GemmProblem<float>& p, const Matrix<const T>& b, int64_t row,
                        int64_t col, int64_t gap, int64_t ahead) {
  Vector sums[kRows][kDotColumns];
  const T* columns[kDotColumns];
  AOTI_UNROLL
  for (int64_t j = 0; j < kDotColumns; ++j) {
    columns[j] = &b(0, std::min(col + j * gap, p.n - 1));
    AOTI_UNROLL
    for (int64_t i = 0; i < kRows; ++i) sums[i][j] = hn::Zero(kFloats);
  }
  const auto accumulate = [&](int64_t k, int64_t count) HWY_ATTR {
    Vector rows[kRows];
    AOTI_UNROLL
    for (int64_t i = 0; i < kRows; ++i) rows[i] = LoadUpTo(&p.a(row + i, 0) + k, count);
    AOTI_UNROLL
    for (int64_t j = 0; j < kDotColumns; ++j) {
      const Vector column = LoadWide(columns[j] + k, 1, count);
      AOTI_UNROLL
      for (int64_t i = 0; i < kRows; ++i) sums[i][j] = hn::MulAdd(rows[i], column, sums[i][j]);
    }
  };
  constexpr int64_t kTurn = std::min(kPerLine<T>, 4 * kLanes);
  int64_t k = 0;
  for (; k + kTurn <= p.k; k += kTurn) {
    AOTI_UNROLL
    for (const T* column : columns) Fetch(column + k + ahead);
    AOTI_UNROLL
    for (int64_t i = 0; i < kTurn; i += kLanes) accumulate(k + i, kLanes);
  }
  for (; k < p.k; k += kLanes) accumulate(k, p.k - k);

  AOTI_UNROLL
  for (int64_t i = 0; i < kRows; ++i) {
    HWY_ALIGN float totals[kDotColumns];
    hn::Store(SumEach(sums[i]), FourFloats(), totals);
    for (int64_t j = 0; j < kDotColumns && col + j * gap < p.n; ++j) {
      p.Finish(row + i, col + j * gap, totals[j]);
    }
  }
}

// For `a` and `b` that are both contiguous along k. `c` may have any strides.
template <typename T>
[[gnu::flatten]] HWY_NOINLINE void MultiplyByDots(const GemmProblem<float>& problem,
                                                  const Matrix<const T> b) {
  const GemmProblem<float> p = problem;  // A copy that stores cannot alias.
  const int64_t gap = (p.n + kDotColumns - 1) / kDotColumns;
  const int64_t ahead = Ahead<T>(gap, p.k, b.col_stride);
  for (int64_t col = 0; col < gap; ++col) {
    int64_t row = 0;
    // Two and two rows run faster than three and one.
    for (; row + kDotRows <= p.m && (kDotRows != 3 || p.m - row != 4); row += kDotRows) {
      DotTile<kDotRows>(p, b, row, col, gap, ahead);
    }
    for (; row + 2 <= p.m; row += 2) DotTile<2>(p, b, row, col, gap, ahead);
    if (row < p.m) DotTile<1>(p, b, row, col, gap, ahead);
  }
}

// Adds kDepth rows of `b`, `gap` apart from row `k`, to `sums`, each times its element of `a`.
template <int64_t kDepth, typename T>
HWY_INLINE void AddScaledRows(const GemmProblem<float>& p, const Matrix<const T>& b, int64_t row,
                              int64_t k, int64_t gap, int64_t ahead, float* sums) {
  Vector scalars[kDepth];
  const T* rows[kDepth];
  AOTI_UNROLL
  for (int64_t i = 0; i < kDepth; ++i) {
    scalars[i] = hn::Set(kFloats, p.a(row, k + i * gap));
    rows[i] = &b(k + i * gap, 0);
  }
  const auto accumulate = [&](int64_t col, int64_t count) HWY_ATTR {
    Vector sum = hn::Load(kFloats, sums + col);
    AOTI_UNROLL
    for (int64_t i = 0; i < kDepth; ++i) {
      sum = hn::MulAdd(scalars[i], LoadWide(rows[i] + col, 1, count), sum);
    }
    hn::Store(sum, kFloats, sums + col);
  };
  constexpr int64_t kTurn = std::min(kPerLine<T>, 4 * kLanes);
  int64_t col = 0;
  for (; col + kTurn <= p.n; col += kTurn) {
    AOTI_UNROLL
    for (const T* source : rows) Fetch(source + col + ahead);
    AOTI_UNROLL
    for (int64_t i = 0; i < kTurn; i += kLanes) accumulate(col + i, kLanes);
  }
  for (; col < p.n; col += kLanes) accumulate(col, p.n - col);
}

// For at most kMaxSkinnyRows rows, where `b` and `c` have unit column stride.
template <typename T>
[[gnu::flatten]] HWY_NOINLINE void MultiplyByScaledRows(const GemmProblem<float>& problem,
                                                        const Matrix<const T> whole_b) {
  constexpr int64_t kDepth = 4;
  HWY_ALIGN float sums[4096];
  const int64_t block_cols = std::ssize(sums) / (problem.m > 2 ? kMaxSkinnyRows : problem.m);
  for (int64_t first = 0; first < problem.n; first += block_cols) {
    GemmProblem<float> p = problem;
    p.n = std::min(block_cols, problem.n - first);
    p.c = p.c.From(0, first);
    p.addend = p.addend.From(0, first);
    const Matrix<const T> b = whole_b.From(0, first);
    const int64_t stride = VectorsFor(p.n) * kLanes;
    std::fill_n(sums, p.m * stride, 0.0F);
    const int64_t gap = p.k / kDepth;
    const int64_t ahead = Ahead<T>(gap, p.n, b.row_stride);
    for (int64_t k = 0; k < gap; ++k) {
      for (int64_t row = 0; row < p.m; ++row) {
        AddScaledRows<kDepth>(p, b, row, k, gap, ahead, sums + row * stride);
      }
    }
    for (int64_t k = kDepth * gap; k < p.k; ++k) {
      for (int64_t row = 0; row < p.m; ++row)
        AddScaledRows<1>(p, b, row, k, 0, 0, sums + row * stride);
    }
    for (int64_t row = 0; row < p.m; ++row) {
      for (int64_t col = 0; col < p.n; col += kLanes) {
        FinishVector(p, row, col, p.n - col, hn::Load(kFloats, sums + row * stride + col));
      }
    }
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
