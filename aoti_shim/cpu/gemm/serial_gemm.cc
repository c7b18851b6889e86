#include "aoti_shim/cpu/gemm/serial_gemm.h"

#include <algorithm>
#include <cstdint>

// clang-format off
#include "aoti_shim/cpu/gemm/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/gemm/serial_gemm.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

#include "aoti_shim/cpu/gemm/panel-inl.h"
#include "aoti_shim/cpu/gemm/skinny-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace {

using Problem = GemmProblem<float>;

// The panels of one block fill about half of a typical level-2 cache.
constexpr int64_t kPackedFloats = int64_t{HWY_TARGET <= HWY_AVX3 ? 128 : 64} * 1024;
constexpr int64_t kMaxBlockDepth = HWY_TARGET <= HWY_AVX3 ? 768 : 512;
constexpr int64_t kMaxBlockCols = 512;
// How many rows of sums gather before they are transposed: a cache line of `c`.
constexpr int64_t kStripRows = kFloatsPerLine;
static_assert(kPackedFloats + kStripRows * kMaxBlockCols <= kGemmWorkspaceFloats);

// The size, in whole vectors, of the fewest equal blocks within `limit` that cover `total`.
int64_t BlockSize(int64_t total, int64_t limit) {
  if (total <= limit) return total;
  const int64_t blocks = (total + limit - 1) / limit;
  return PanelStride((total + blocks - 1) / blocks);
}

// Multiplies rows [first, last) of `p.a` by all the panels in `packed`, into the
// rows of `p.c` from 0.
void MultiplyRows(const Problem& p, int64_t first, int64_t last, const float* packed) {
  const int64_t panels = (p.n + kPanelWidth - 1) / kPanelWidth;
  const int64_t share = p.a.col_stride == 1 ? (kTileRows + panels - 1) / panels : 0;
  for (int64_t row = first; row < last; row += kTileRows) {
    // Each panel's tile fetches a share of the next tiles' rows.
    int64_t next = row + kTileRows;
    const int64_t next_end = std::min(next + kTileRows, p.m);
    for (int64_t col = 0, cols = 0; col < p.n; col += cols, next += share) {
      cols = NextPanelCols(p.n - col);
      Problem tile = p.Block(row - first, std::min(kTileRows, last - row), col, cols);
      tile.a = p.a.From(row, 0);
      tile.b = {packed + col * p.k, PanelStride(cols), 1};
      MultiplyTile(tile, next < next_end
                             ? Lookahead{&p.a(next, 0), std::min(share, next_end - next)}
                             : Lookahead{});
    }
  }
}

// Packs all of `p.b` as consecutive panels, reading it in memory order.
void PackPanels(const Problem& p, float* packed) {
  if (p.b.col_stride != 1) {
    for (int64_t col = 0, cols = 0; col < p.n; col += cols) {
      cols = NextPanelCols(p.n - col);
      PackPanel(p.b.From(0, col), p.k, cols, packed + col * p.k);
    }
    return;
  }
  constexpr int64_t kRowsAhead = 4;
  const int64_t n = p.n;
  const int64_t depth = p.k;
  for (int64_t k = 0; k < depth; ++k) {
    const float* const row = &p.b(k, 0);
    const float* const ahead = &p.b(std::min(k + kRowsAhead, depth - 1), 0);
    for (int64_t col = 0; col < n;) {
      const int64_t stride = PanelStride(NextPanelCols(n - col));
      float* const to = packed + col * depth + k * stride;
      for (int64_t i = 0; i < stride; i += kLanes, col += kLanes) {
        __builtin_prefetch(ahead + col, 0, 2);
        hn::Store(LoadUpTo(row + col, n - col), kFloats, to + i);
      }
    }
  }
}

// Solves a problem whose `b` fits in kPackedFloats.
void MultiplyBlock(const Problem& p, float* workspace) {
  PackPanels(p, workspace);
  if (p.c.col_stride == 1) {
    MultiplyRows(p, 0, p.m, workspace);
    return;
  }
  const int64_t stride = PanelStride(p.n);
  float* const strip = workspace + stride * p.k;
  const Problem to_strip = {.m = p.m, .n = stride, .k = p.k, .a = p.a, .c = {strip, stride, 1}};
  for (int64_t row = 0; row < p.m; row += kStripRows) {
    const int64_t rows = std::min(kStripRows, p.m - row);
    MultiplyRows(to_strip, row, row + rows, workspace);
    FinishTransposed(p.Block(row, rows, 0, p.n).Transposed(), strip, stride);
  }
}

// Packs `b`, a block at a time, and reads `a` in place.
void MultiplyByPanels(const Problem& p, float* workspace) {
  // With few rows, packing is most of the work, and it is fastest in shallow blocks.
  const bool shallow = p.m <= kStripRows && p.b.col_stride == 1 && p.c.col_stride == 1;
  const int64_t depth = BlockSize(p.k, shallow ? 64 : kMaxBlockDepth);
  const int64_t width =
      BlockSize(p.n, std::min(kMaxBlockCols, kPackedFloats / depth / kLanes * kLanes));
  for (int64_t col = 0; col < p.n; col += width) {
    Problem block = p.Block(0, p.m, col, std::min(width, p.n - col));
    for (int64_t k = 0; k < p.k; k += depth) {
      block.k = std::min(depth, p.k - k);
      block.a = p.a.From(0, k);
      block.b = p.b.From(k, col);
      MultiplyBlock(block, workspace);
      block.addend = block.c.ReadOnly();
      block.beta = 1;
    }
  }
}

// Estimates the time of MultiplyByPanels, in multiply-adds.
double PanelCost(const Problem& p) {
  constexpr double kMoveCost = 16;  // Of packing or transposing an element.
  const auto rows = static_cast<double>(hwy::RoundUpTo(p.m, kTileRows));
  const auto cols = static_cast<double>(PanelStride(p.n));
  const auto depth = static_cast<double>(p.k);
  double moves = cols * depth;
  if (p.c.col_stride != 1) moves += rows * cols;
  // Stepping across the rows of `a` misses the cache at every step.
  if (p.a.col_stride > 1) moves += 4 * rows * depth;
  return rows * cols * depth + kMoveCost * moves;
}

// Chooses the kernel, for a `c` of unit column stride.
void Multiply(const Problem& p, float* workspace) {
  const bool contiguous_along_k = p.a.col_stride == 1 && p.b.row_stride == 1;
  // Long dot products also beat a panel whose one vector is half empty.
  const int64_t max_dot_rows = p.k >= 256 ? std::max(kMaxSkinnyRows, kLanes / 2) : kMaxSkinnyRows;
  if (contiguous_along_k && p.m <= max_dot_rows) {
    MultiplyByDots(p);
  } else if (contiguous_along_k && p.n <= max_dot_rows) {
    MultiplyByDots(p.Transposed());
  } else if (p.b.col_stride == 1 && p.m <= kMaxSkinnyRows) {
    MultiplyByScaledRows(p);
  } else if (p.n <= kLanes && p.k <= kMaxBlockDepth && p.m <= kStripRows) {
    // Too small to repay any planning.
    PackPanel(p.b, p.k, p.n, workspace);
    MultiplyPanel({p.m, p.n, p.k, p.a, {workspace, kLanes, 1}, p.c, p.addend, p.alpha, p.beta});
  } else {
    // For a linear layer the transposed form wins: it packs the activations, not the weights.
    const Problem transposed = p.Transposed();
    MultiplyByPanels(PanelCost(transposed) < PanelCost(p) ? transposed : p, workspace);
  }
}

}  // namespace

void SerialGemm(const Problem& problem, float* workspace) {
  if (problem.m == 0 || problem.n == 0) return;
  if (problem.k == 0) {
    PlainGemm(problem);
    return;
  }
  if (problem.c.col_stride == 1) {
    Multiply(problem, workspace);
    return;
  }
  Problem p = problem.n == 1 ? problem : problem.Transposed();
  // The stride of a dimension of size 1 is arbitrary.
  if (p.n == 1) p.c.col_stride = 1;
  Multiply(p, workspace);
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(SerialGemm);

void SerialGemm(const GemmProblem<float>& problem, float* workspace) {
  HWY_DYNAMIC_DISPATCH(SerialGemm)(problem, workspace);
}

}  // namespace aoti::shim::cpu
#endif
