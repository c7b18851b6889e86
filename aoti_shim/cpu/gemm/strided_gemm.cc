#include "aoti_shim/cpu/gemm/strided_gemm.h"

#include <algorithm>
#include <cstdint>

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/gemm/strided_gemm.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

#include "aoti_shim/cpu/gemm/serial_gemm.h"
#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace {

constexpr int64_t kTileRows = 6;
constexpr int64_t kDepth = 256;
constexpr int64_t kBlockRows = 8 * kTileRows;
constexpr int64_t kBlockCols = 256;
static_assert((kBlockRows + kBlockCols) * kDepth * sizeof(double) <=
              kGemmWorkspaceFloats * sizeof(float));

template <typename T>
constexpr int64_t kTileCols = 2 * hn::MaxLanes(hn::ScalableTag<T>());

// Copies from[depth, count] into panels of [depth, kWidth]. The last is filled up with zeros.
template <int64_t kWidth, typename T>
void PackPanels(Matrix<const T> from, int64_t depth, int64_t count, T* HWY_RESTRICT to) {
  for (int64_t first = 0; first < count; first += kWidth) {
    const int64_t width = std::min(kWidth, count - first);
    for (int64_t k = 0; k < depth; ++k, to += kWidth) {
      const T* const line = &from(k, first);
      if (width < kWidth) {
        for (int64_t i = 0; i < kWidth; ++i) to[i] = i < width ? line[i * from.col_stride] : 0;
      } else if (from.col_stride == 1) {
        hwy::CopyBytes<kWidth * sizeof(T)>(line, to);
      } else {
        AOTI_UNROLL
        for (int64_t i = 0; i < kWidth; ++i) to[i] = line[i * from.col_stride];
      }
    }
  }
}

// `p` is one tile of the product, whose operands are the two panels.
template <typename T>
HWY_NOINLINE void MultiplyPanels(const GemmProblem<T>& p, const T* a, const T* b) {
  const hn::ScalableTag<T> tag;
  constexpr int64_t kHalf = kTileCols<T> / 2;
  hn::Vec<decltype(tag)> sums[2 * kTileRows];
  AOTI_UNROLL
  for (auto& sum : sums) sum = hn::Zero(tag);
  for (int64_t k = 0; k < p.k; ++k, a += kTileRows, b += kTileCols<T>) {
    const auto left = hn::Load(tag, b);
    const auto right = hn::Load(tag, b + kHalf);
    AOTI_UNROLL
    for (int64_t i = 0; i < kTileRows; ++i) {
      const auto factor = hn::Set(tag, a[i]);
      sums[2 * i] = hn::MulAdd(factor, left, sums[2 * i]);
      sums[2 * i + 1] = hn::MulAdd(factor, right, sums[2 * i + 1]);
    }
  }
  HWY_ALIGN T tile[kTileRows * kTileCols<T>];
  AOTI_UNROLL
  for (int64_t i = 0; i < 2 * kTileRows; ++i) hn::Store(sums[i], tag, tile + i * kHalf);
  const bool adds = p.addend.data != nullptr;
  const bool is_dense = p.c.col_stride == 1 && (!adds || p.addend.col_stride == 1);
  for (int64_t i = 0; i < p.m; ++i) {
    int64_t j = 0;
    for (; is_dense && j + kHalf <= p.n; j += kHalf) {
      auto result = hn::Mul(hn::Load(tag, tile + i * kTileCols<T> + j), hn::Set(tag, p.alpha));
      if (adds) result = hn::MulAdd(hn::LoadU(tag, &p.addend(i, j)), hn::Set(tag, p.beta), result);
      hn::StoreU(result, tag, &p.c(i, j));
    }
    for (; j < p.n; ++j) p.Finish(i, j, tile[i * kTileCols<T> + j]);
  }
}

template <typename T>
void MultiplyInBlocks(GemmProblem<T> p, T* workspace) {
  T* const b = workspace;
  T* const a = workspace + kBlockCols * kDepth;
  // Once at least, as a product of no depth still writes its addend.
  for (int64_t left = p.k;; left -= kDepth) {
    p.k = std::min(kDepth, left);
    for (int64_t col = 0; col < p.n; col += kBlockCols) {
      const int64_t cols = std::min(kBlockCols, p.n - col);
      PackPanels<kTileCols<T>>(p.b.From(0, col), p.k, cols, b);
      for (int64_t row = 0; row < p.m; row += kBlockRows) {
        const int64_t rows = std::min(kBlockRows, p.m - row);
        PackPanels<kTileRows>(p.a.From(row, 0).Transposed(), p.k, rows, a);
        for (int64_t j = 0; j < cols; j += kTileCols<T>) {
          for (int64_t i = 0; i < rows; i += kTileRows) {
            MultiplyPanels(p.Block(row + i, std::min(kTileRows, rows - i), col + j,
                                   std::min(kTileCols<T>, cols - j)),
                           a + i * p.k, b + j * p.k);
          }
        }
      }
    }
    if (left <= kDepth) return;
    p.a = p.a.From(0, kDepth);
    p.b = p.b.From(kDepth, 0);
    p.addend = p.c.ReadOnly();
    p.beta = 1;
  }
}

void MultiplyFloats(const GemmProblem<float>& p, float* workspace) {
  MultiplyInBlocks(p, workspace);
}
void MultiplyDoubles(const GemmProblem<double>& p, double* workspace) {
  MultiplyInBlocks(p, workspace);
}

}  // namespace
}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(MultiplyFloats);
HWY_EXPORT(MultiplyDoubles);

void StridedGemm(const GemmProblem<float>& problem, float* workspace) {
  HWY_DYNAMIC_DISPATCH(MultiplyFloats)(problem, workspace);
}

void StridedGemm(const GemmProblem<double>& problem, float* workspace) {
  const bool by_columns = problem.c.row_stride == 1 && problem.c.col_stride != 1;
  HWY_DYNAMIC_DISPATCH(MultiplyDoubles)(by_columns ? problem.Transposed() : problem,
                                        reinterpret_cast<double*>(workspace));
}

}  // namespace aoti::shim::cpu
#endif
