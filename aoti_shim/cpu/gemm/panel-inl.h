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

#include <hwy/highway.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "aoti_shim/cpu/gemm/pack-inl.h"
#include "aoti_shim/cpu/simd/gemm_problem.h"
#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {

// A tile's sums take three quarters of the vector registers. Of the shapes that do, a tall one
// draws its panel from the level-2 cache at the lowest rate.
inline constexpr int64_t kTileRows = HWY_TARGET <= HWY_AVX3 ? 8 : 6;
inline constexpr int64_t kShortTileRows = 4;
inline constexpr int64_t kPanelVectors = HWY_TARGET <= HWY_AVX3 ? 3 : 2;
inline constexpr int64_t kPanelWidth = kPanelVectors * kLanes;

// The columns of the next panel, when `remaining` are left. A panel of one
// vector runs slowly, so four vectors become two and two.
constexpr int64_t NextPanelCols(int64_t remaining) {
  return VectorsFor(remaining) == 4 ? 2 * kLanes : std::min(remaining, kPanelWidth);
}

// The rows of the next tile, when `remaining` are left.
constexpr int64_t NextTileRows(int64_t remaining) {
  if (remaining <= kTileRows) return remaining;
  return remaining <= 2 * kShortTileRows ? kShortTileRows : kTileRows;
}

// Memory that later tiles will read. Fetching it during this one hides the trip, which is what
// lets weights go unpacked. A tile takes a turn for each kFloatsPerLine of its depth.
struct Lookahead {
  static constexpr int64_t kMaxLines = 8;

  const void* first = nullptr;
  int64_t lines = 0;          // In each turn.
  int64_t line_bytes = 0;     // Between the lines of a turn.
  int64_t advance_bytes = 0;  // Between turns.
};

// The part of a product that one call computes.
struct Tile {
  int64_t row = 0;
  int64_t rows = 0;
  int64_t col = 0;
  Matrix<const float> a;  // From the tile's first row.
  const float* panel = nullptr;
  Lookahead ahead;
};

// Finishes a tile that is not whole, from sums whose rows are `stride` apart.
HWY_NOINLINE inline void FinishEdge(const GemmProblem<float>& problem, const Tile& tile,
                                    const float* sums, int64_t stride) {
  const GemmProblem<float> p = problem;  // A copy that stores cannot alias.
  const int64_t cols = std::min(stride, p.n - tile.col);
  for (int64_t i = 0; i < tile.rows; ++i) {
    for (int64_t j = 0; j < cols; j += kLanes) {
      FinishVector(p, tile.row + i, tile.col + j, cols - j,
                   hn::Load(kFloats, sums + i * stride + j));
    }
  }
}

// sum += x * y. With only 16 registers, GCC's free choice among the forms of this instruction
// moves sums around and spills some.
HWY_INLINE void AddProduct(Vector& sum, Vector x, Vector y) {
#if HWY_TARGET == HWY_AVX2
  asm("vfmadd231ps %2, %1, %0" : "+x"(sum.raw) : "x"(x.raw), "x"(y.raw));
#else
  sum = hn::MulAdd(x, y, sum);
#endif
}

template <int64_t kRows, int64_t kVectors>
[[gnu::flatten]] HWY_NOINLINE void MultiplyTileOf(const GemmProblem<float>& p, const Tile& tile) {
  Vector sums[kRows][kVectors];
  const float* rows[kRows];
  AOTI_UNROLL
  for (int64_t i = 0; i < kRows; ++i) {
    // A short tile repeats its last row, and drops the repeats at the end.
    rows[i] = i == 0 ? tile.a.data : rows[i - 1] + (i < tile.rows ? tile.a.row_stride : 0);
    AOTI_UNROLL
    for (int64_t v = 0; v < kVectors; ++v) sums[i][v] = hn::Zero(kFloats);
  }

  constexpr int64_t kStride = kVectors * kLanes;
  const auto accumulate = [&](const float* panel_row, const auto& scalar_of) HWY_ATTR {
    Vector columns[kVectors];
    AOTI_UNROLL
    for (int64_t v = 0; v < kVectors; ++v) columns[v] = hn::Load(kFloats, panel_row + v * kLanes);
    AOTI_UNROLL
    for (int64_t i = 0; i < kRows; ++i) {
      const Vector scalar = hn::Set(kFloats, scalar_of(i));
      AOTI_UNROLL
      for (int64_t v = 0; v < kVectors; ++v) {
        AddProduct(sums[i][v], scalar, columns[v]);
      }
    }
  };
  const int64_t step = tile.a.col_stride;
  const float* panel = tile.panel;
  const float* const end = panel + p.k * kStride;
  int64_t offset = 0;
  if (step == 1) {
    // Each turn consumes a cache line of every row, and spreads its fetches evenly.
    constexpr int64_t kPeriod = kFloatsPerLine / Lookahead::kMaxLines;
    const auto* first = static_cast<const std::byte*>(tile.ahead.first);
    for (; end - panel >= kFloatsPerLine * kStride; offset += kFloatsPerLine) {
      const std::byte* next = first;
      AOTI_UNROLL
      for (int64_t k = 0; k < kFloatsPerLine; ++k, panel += kStride) {
        if (k % kPeriod == 0 && k / kPeriod < tile.ahead.lines) {
          Fetch(next);
          next += tile.ahead.line_bytes;
        }
        accumulate(panel, [&](int64_t i) { return rows[i][offset + k]; });
      }
      first += tile.ahead.advance_bytes;
    }
  } else if (tile.a.row_stride == 1 && tile.rows == kRows) {
    // One pointer serves all the rows.
    while (end - panel >= 4 * kStride) {
      AOTI_UNROLL
      for (int64_t k = 0; k < 4; ++k, panel += kStride, offset += step) {
        const float* const column = rows[0] + offset;
        accumulate(panel, [&](int64_t i) { return column[i]; });
      }
    }
  }
  for (; panel != end; panel += kStride, offset += step) {
    accumulate(panel, [&](int64_t i) { return rows[i][offset]; });
  }

  const auto for_each_sum = [&](const auto& body) HWY_ATTR {
    AOTI_UNROLL
    for (int64_t i = 0; i < kRows; ++i) {
      AOTI_UNROLL
      for (int64_t v = 0; v < kVectors; ++v) body(sums[i][v], i, v * kLanes);
    }
  };
  const bool added = p.addend.data != nullptr;
  if (tile.rows < kRows || p.n - tile.col < kStride || (added && p.addend.col_stride != 1)) {
    HWY_ALIGN float spilled[kRows * kStride];
    for_each_sum([&](Vector sum, int64_t i, int64_t j)
                     HWY_ATTR { hn::Store(sum, kFloats, spilled + i * kStride + j); });
    FinishEdge(p, tile, spilled, kStride);
    return;
  }
  if (p.alpha != 1) {
    const Vector alpha = hn::Set(kFloats, p.alpha);
    for_each_sum([&](Vector& sum, int64_t, int64_t) HWY_ATTR { sum = hn::Mul(sum, alpha); });
  }
  if (added) {
    const Vector beta = hn::Set(kFloats, p.beta);
    const float* const addend = &p.addend(tile.row, 0) + tile.col;
    for_each_sum([&](Vector& sum, int64_t i, int64_t j) HWY_ATTR {
      sum = hn::MulAdd(LoadWide(addend + i * p.addend.row_stride + j), beta, sum);
    });
  }
  float* const to = &p.c(tile.row, 0) + tile.col;
  const int64_t stride = p.c.row_stride;
  for_each_sum([&](Vector sum, int64_t i, int64_t j)
                   HWY_ATTR { hn::StoreU(sum, kFloats, to + i * stride + j); });
}

template <int64_t kVectors = kPanelVectors>
HWY_INLINE void MultiplyTile(const GemmProblem<float>& p, const Tile& tile, int64_t cols) {
  if constexpr (kVectors > 1) {
    if (cols <= (kVectors - 1) * kLanes) return MultiplyTile<kVectors - 1>(p, tile, cols);
  }
  if (tile.rows > kShortTileRows) {
    MultiplyTileOf<kTileRows, kVectors>(p, tile);
  } else {
    MultiplyTileOf<kShortTileRows, kVectors>(p, tile);
  }
}

// Solves a problem whose `b` is a panel and whose `c` has unit column stride.
inline void MultiplyPanel(const GemmProblem<float>& p) {
  Tile tile = {.a = p.a, .panel = p.b.data};
  for (; tile.row < p.m; tile.row += tile.rows) {
    tile.rows = NextTileRows(p.m - tile.row);
    tile.a.data = &p.a(tile.row, 0);
    MultiplyTile(p, tile, p.n);
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
