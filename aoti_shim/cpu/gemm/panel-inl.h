// The register-tiled product at the heart of GEMM and attention.
//
// One operand is a panel: up to kPanelWidth columns, packed so that each row is
// a few whole vectors. The other is read where it lies, one broadcast scalar at
// a time, so it may have any strides and is never copied.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_GEMM_PANEL_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_GEMM_PANEL_INL_H_
#undef AOTI_SHIM_CPU_GEMM_PANEL_INL_H_
#else
#define AOTI_SHIM_CPU_GEMM_PANEL_INL_H_
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>

#include "aoti_shim/cpu/gemm/gemm_problem.h"
#include "aoti_shim/cpu/gemm/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {

// A tile's sums take three quarters of the vector registers.
inline constexpr int64_t kTileRows = HWY_TARGET <= HWY_AVX3 ? 8 : 4;
inline constexpr int64_t kPanelVectors = 3;
inline constexpr int64_t kPanelWidth = kPanelVectors * kLanes;

// The columns of the next panel, when `remaining` are left. A panel of one
// vector runs slowly, so four vectors become two and two.
constexpr int64_t NextPanelCols(int64_t remaining) {
  return VectorsFor(remaining) == kPanelVectors + 1 ? 2 * kLanes : std::min(remaining, kPanelWidth);
}

// The distance between the rows of a panel of `cols` columns.
constexpr int64_t PanelStride(int64_t cols) { return VectorsFor(cols) * kLanes; }

// Copies from[rows, cols] to an aligned panel. The padding repeats a value or is zero.
HWY_NOINLINE inline void PackPanel(const Matrix<const float> from, int64_t rows, int64_t cols,
                                   float* HWY_RESTRICT panel) {
  const int64_t stride = PanelStride(cols);
  if (from.row_stride != 1 || from.col_stride <= 1) {
    for (int64_t row = 0; row < rows; ++row) {
      for (int64_t col = 0; col < cols; col += kLanes) {
        hn::Store(LoadStrided(&from(row, col), from.col_stride, cols - col), kFloats,
                  panel + row * stride + col);
      }
    }
    return;
  }
  for (int64_t col = 0; col < cols; col += kLanes) {
    for (int64_t row = 0; row < rows; row += kLanes) {
      Vector square[kLanes];
      const float* source = &from(row, col);
      AOTI_UNROLL
      for (int64_t i = 0; i < kLanes; ++i) {
        square[i] =
            col + i < cols ? LoadUpTo(source + i * from.col_stride, rows - row) : hn::Zero(kFloats);
      }
      TransposeSquare(square);
      AOTI_UNROLL
      for (int64_t i = 0; i < kLanes; ++i) {
        if (row + i < rows) hn::Store(square[i], kFloats, panel + (row + i) * stride + col);
      }
    }
  }
}

// Finishes all of `problem.c` from sums[n, m], whose rows are aligned, padded to
// whole vectors, and `stride` apart.
HWY_NOINLINE inline void FinishTransposed(const GemmProblem<float>& problem, const float* sums,
                                          int64_t stride) {
  const GemmProblem<float> p = problem;  // A copy that stores cannot alias.
  for (int64_t row = 0; row < p.m; row += kLanes) {
    for (int64_t col = 0; col < p.n; col += kLanes) {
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

// Rows that a later tile will read. Fetching them during this one hides the
// trip to memory, which is what lets weights go unpacked.
struct Lookahead {
  const float* first = nullptr;
  int64_t rows = 0;
};

template <int64_t kVectors>
[[gnu::flatten]] HWY_NOINLINE void MultiplyTileOf(const GemmProblem<float>& tile, Lookahead ahead) {
  Vector sums[kTileRows][kVectors];
  const float* rows[kTileRows];
  AOTI_UNROLL
  for (int64_t i = 0; i < kTileRows; ++i) {
    // A short tile repeats its last row, and drops the repeats at the end.
    rows[i] = tile.a.data + std::min(i, tile.m - 1) * tile.a.row_stride;
    AOTI_UNROLL
    for (int64_t v = 0; v < kVectors; ++v) sums[i][v] = hn::Zero(kFloats);
  }

  constexpr int64_t kStride = kVectors * kLanes;
  const auto accumulate = [&](const float* panel_row, int64_t offset) HWY_ATTR {
    Vector columns[kVectors];
    AOTI_UNROLL
    for (int64_t v = 0; v < kVectors; ++v) columns[v] = hn::Load(kFloats, panel_row + v * kLanes);
    AOTI_UNROLL
    for (int64_t i = 0; i < kTileRows; ++i) {
      const Vector scalar = hn::Set(kFloats, rows[i][offset]);
      AOTI_UNROLL
      for (int64_t v = 0; v < kVectors; ++v)
        sums[i][v] = hn::MulAdd(scalar, columns[v], sums[i][v]);
    }
  };
  const int64_t step = tile.a.col_stride;
  const float* panel = tile.b.data;
  int64_t offset = 0;
  if (step == 1) {
    // Each turn consumes a cache line of every row, and spreads its fetches evenly.
    constexpr int64_t kPeriod = kFloatsPerLine / kTileRows;
    for (; offset + kFloatsPerLine <= tile.k; offset += kFloatsPerLine) {
      const float* next = ahead.first;
      AOTI_UNROLL
      for (int64_t k = 0; k < kFloatsPerLine; ++k, panel += kStride) {
        if (k % kPeriod == 0 && k / kPeriod < ahead.rows) {
          __builtin_prefetch(next + offset, 0, 2);
          next += tile.a.row_stride;
        }
        accumulate(panel, offset + k);
      }
    }
  }
  const float* const end = tile.b.data + tile.k * kStride;
  while (end - panel >= 4 * kStride) {
    AOTI_UNROLL
    for (int64_t k = 0; k < 4; ++k, panel += kStride, offset += step) accumulate(panel, offset);
  }
  for (; panel != end; panel += kStride, offset += step) accumulate(panel, offset);

  const GemmProblem<float> p = tile;  // A copy that stores cannot alias.
  if (p.m == kTileRows && p.n == kVectors * kLanes &&
      (p.addend.data == nullptr || p.addend.col_stride == 1)) {
    AOTI_UNROLL
    for (int64_t i = 0; i < kTileRows; ++i) {
      AOTI_UNROLL
      for (int64_t v = 0; v < kVectors; ++v) {
        Vector result = hn::Mul(sums[i][v], hn::Set(kFloats, p.alpha));
        if (p.addend.data != nullptr) {
          const Vector addend = hn::LoadU(kFloats, &p.addend(i, 0) + v * kLanes);
          result = hn::MulAdd(addend, hn::Set(kFloats, p.beta), result);
        }
        hn::StoreU(result, kFloats, &p.c(i, 0) + v * kLanes);
      }
    }
    return;
  }
  HWY_ALIGN float spilled[kTileRows][kVectors * kLanes];
  AOTI_UNROLL
  for (int64_t i = 0; i < kTileRows; ++i) {
    AOTI_UNROLL
    for (int64_t v = 0; v < kVectors; ++v) hn::Store(sums[i][v], kFloats, spilled[i] + v * kLanes);
  }
  for (int64_t i = 0; i < p.m; ++i) {
    for (int64_t col = 0; col < p.n; col += kLanes) {
      FinishVector(p, i, col, p.n - col, hn::Load(kFloats, spilled[i] + col));
    }
  }
}

// Solves a problem of at most kTileRows rows whose `b` is a panel and whose `c`
// has unit column stride.
HWY_INLINE void MultiplyTile(const GemmProblem<float>& tile, Lookahead ahead = {}) {
  static_assert(kPanelVectors == 3);
  if (tile.n > 2 * kLanes) {
    MultiplyTileOf<3>(tile, ahead);
  } else if (tile.n > kLanes) {
    MultiplyTileOf<2>(tile, ahead);
  } else {
    MultiplyTileOf<1>(tile, ahead);
  }
}

// MultiplyTile for any number of rows.
inline void MultiplyPanel(const GemmProblem<float>& p) {
  if (p.m <= kTileRows) {
    MultiplyTile(p);
    return;
  }
  for (int64_t row = 0; row < p.m; row += kTileRows) {
    MultiplyTile(p.Block(row, std::min(kTileRows, p.m - row), 0, p.n));
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
