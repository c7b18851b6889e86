// Large products: one operand is packed a block at a time, and the other streams past it.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_GEMM_BLOCKED_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_GEMM_BLOCKED_INL_H_
#undef AOTI_SHIM_CPU_GEMM_BLOCKED_INL_H_
#else
#define AOTI_SHIM_CPU_GEMM_BLOCKED_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>
#include <numeric>

#include "aoti_shim/cpu/gemm/float_kernels.h"
#include "aoti_shim/cpu/gemm/float_product.h"
#include "aoti_shim/cpu/gemm/pack-inl.h"
#include "aoti_shim/cpu/gemm/panel-inl.h"
#include "aoti_shim/cpu/gemm/serial_gemm.h"
#include "aoti_shim/cpu/gemm/strip_queue.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {

// The panels of one block fill about half of a typical level-2 cache.
inline constexpr int64_t kPackedFloats = int64_t{HWY_TARGET <= HWY_AVX3 ? 128 : 64} * 1024;
inline constexpr int64_t kMaxBlockCols = 512;
// The rows that are finished together: whole tiles, and whole vectors once transposed.
inline constexpr int64_t kStripRows = std::lcm(kTileRows, kLanes);
static_assert(kPackedFloats + kStripRows * kMaxBlockCols + PanelStride(kTileRows) * kDeepBlock <=
              kGemmWorkspaceFloats);

constexpr int64_t PartsOf(int64_t total, int64_t part) { return (total + part - 1) / part; }

// The size, in whole cache lines, of the fewest equal blocks within `limit` that cover `total`.
constexpr int64_t BlockSize(int64_t total, int64_t limit) {
  const int64_t most = limit / kFloatsPerLine * kFloatsPerLine;
  if (total <= most) return total;
  const int64_t blocks = PartsOf(total, most);
  return PartsOf(total, blocks * kFloatsPerLine) * kFloatsPerLine;
}

// Packs b[depth, n] as consecutive panels, reading it in memory order.
template <typename T>
HWY_NOINLINE void PackPanels(const Matrix<const T> b, int64_t depth, int64_t n, float* packed) {
  // Rows go a few at a time, since the panels may all fall in the same sets of the cache.
  constexpr int64_t kRows = 8;
  const int64_t step = b.col_stride == 1 ? kRows : depth;
  for (int64_t k = 0; k < depth; k += step) {
    const int64_t rows = std::min(step, depth - k);
    for (int64_t col = 0, cols = 0; col < n; col += cols) {
      cols = NextPanelCols(n - col);
      float* const to = packed + col * depth + k * PanelStride(cols);
      if (b.col_stride != 1 || cols != kPanelWidth) {
        PackPanel(b.From(k, col), rows, cols, to);
        continue;
      }
      for (int64_t row = 0; row < rows; ++row) {
        const T* const from = &b(k + row, 0) + col;
        AOTI_UNROLL
        for (int64_t i = 0; i < kPanelWidth; i += kLanes) {
          if (i % kPerLine<T> == 0) Fetch(from + kRows * b.row_stride + i);
          hn::Store(LoadWide(from + i), kFloats, to + row * kPanelWidth + i);
        }
      }
    }
  }
}

// One packed block of `b`, and what its tiles share.
class PackedBlock {
 public:
  // `next_b` is the next block, if tiles should fetch that instead of the next rows of `a`.
  PackedBlock(const FloatProduct& product, const Factor& next_b, float* workspace)
      : p_(product),
        next_b_(next_b),
        stride_(PanelStride(p_.n)),
        a_share_(PartsOf(kTileRows, PartsOf(p_.n, kPanelWidth))),
        b_share_(std::min(Lookahead::kMaxLines, PartsOf(std::max(kFloatsPerLine, kPanelWidth),
                                                        PartsOf(p_.m, kTileRows)))),
        packed_(workspace),
        strip_(packed_ + stride_ * p_.k),
        staged_(strip_ + stride_ * kStripRows) {
    WithElementType(p_.b, [&](auto b) HWY_ATTR { PackPanels(b, p_.k, p_.n, packed_); });
  }

  // Computes the strip that starts at row `first`.
  void MultiplyStrip(int64_t first) const {
    const FloatProduct strip = p_.Block(first, std::min(kStripRows, p_.m - first), 0, p_.n);
    const GemmProblem<float> result = strip.AsProblem();
    if (p_.c.col_stride == 1) {
      MultiplyRows(result, first);
    } else {
      MultiplyRows({.m = strip.m, .n = stride_, .k = p_.k, .c = {strip_, stride_, 1}}, first);
      FinishTransposed(result.Transposed(), strip_, stride_);
    }
    strip.epilogue.Run(strip.m, strip.n);
  }

 private:
  void MultiplyRows(const GemmProblem<float>& to, int64_t first) const {
    for (Tile tile; tile.row < to.m; tile.row += tile.rows) {
      const int64_t row = first + tile.row;
      tile.rows = NextTileRows(to.m - tile.row);
      tile.a = RowsOfA(row, tile.rows);
      int64_t cols = 0;
      int64_t next_row = row + tile.rows;
      for (tile.col = 0; tile.col < p_.n; tile.col += cols, next_row += a_share_) {
        cols = NextPanelCols(p_.n - tile.col);
        tile.panel = packed_ + tile.col * p_.k;
        tile.ahead = next_b_.data != nullptr ? AheadInB(row, tile.col)
                                             : AheadInA(next_row, row + tile.rows + kTileRows);
        FetchResult(first, tile, cols);
        MultiplyTile(to, tile, cols);
      }
    }
  }

  // Rows of `a` as a tile reads them: in place, unless they are narrow or would miss the cache
  // at every step of several panels.
  Matrix<const float> RowsOfA(int64_t row, int64_t rows) const {
    const Factor a = p_.a.From(row, 0);
    if (a.IsFloat32() && (a.col_stride <= kFloatsPerLine || p_.n <= kPanelWidth)) {
      return a.As<float>();
    }
    if (a.col_stride == 1) {
      const int64_t stride = PanelStride(p_.k);
      WithElementType(a, [&](auto from) HWY_ATTR { CopyRows(from, rows, p_.k, staged_, stride); });
      return {staged_, stride, 1};
    }
    WithElementType(a.Transposed(),
                    [&](auto from) HWY_ATTR { PackPanel(from, p_.k, rows, staged_); });
    return {staged_, 1, PanelStride(rows)};
  }

  // Each panel's tile fetches a share of the next tiles' rows, which end before `limit`.
  Lookahead AheadInA(int64_t row, int64_t limit) const {
    const int64_t lines = std::min(a_share_, std::min(limit, p_.m) - row);
    if (lines <= 0) return {};
    const int64_t bytes = p_.a.ElementBytes();
    return {p_.a.From(row, 0).data, lines, p_.a.row_stride * bytes, kFloatsPerLine * bytes};
  }

  // A panel's tiles share out that panel of the next block: each takes one line of some rows.
  Lookahead AheadInB(int64_t row, int64_t col) const {
    const int64_t bytes = next_b_.ElementBytes();
    const int64_t across = PartsOf(kPanelWidth * bytes, kLineBytes);
    const int64_t index = PartsOf(row, kTileRows);
    const int64_t first = index / across * b_share_ * (p_.k / kFloatsPerLine);
    if (first >= p_.k) return {};
    const int64_t row_bytes = next_b_.row_stride * bytes;
    return {next_b_.From(first, col + index % across * (kLineBytes / bytes)).data, b_share_,
            row_bytes, b_share_ * row_bytes};
  }

  // Starts to fetch a tile's share of `c`, so that finishing need not wait for it.
  void FetchResult(int64_t first, const Tile& tile, int64_t cols) const {
    if (p_.c.col_stride == 1) {
      for (int64_t i = 0; i < tile.rows; ++i) {
        for (int64_t j = 0; j < cols; j += kFloatsPerLine) {
          Fetch(&p_.c(first + tile.row + i, tile.col + j));
        }
      }
    } else if (tile.row % kFloatsPerLine < tile.rows) {
      const int64_t row = std::min(first + tile.row + kFloatsPerLine / 2, p_.m - 1);
      for (int64_t j = 0; j < cols; ++j) Fetch(&p_.c(row, tile.col + j));
    }
  }

  FloatProduct p_;
  Factor next_b_;
  int64_t stride_;
  int64_t a_share_;  // The lines that a tile fetches in each turn.
  int64_t b_share_;
  float* packed_;
  float* strip_;
  float* staged_;
};

// FloatKernels::blocked
inline void MultiplyBlocked(const FloatProduct& p, int64_t max_depth, float* workspace,
                            StripQueue& queue) {
  // Where `b` is the larger operand, it comes from memory. The cache then holds two blocks.
  const bool stream_b = p.b.col_stride == 1 && p.a.col_stride == 1 && p.m > kTileRows &&
                        p.m <= std::min<int64_t>(p.n, 256);
  const int64_t depth = BlockSize(p.k, max_depth);
  const int64_t room = stream_b ? kPackedFloats / 2 : kPackedFloats;
  const int64_t width = BlockSize(p.n, std::min(kMaxBlockCols, room / depth));
  const int64_t layers = PartsOf(p.k, depth);
  const int64_t blocks = PartsOf(p.n, width) * layers;
  const int64_t strips = PartsOf(p.m, kStripRows);
  if (!queue.IsWorthJoining(blocks * strips)) return;

  const auto b_of = [&](int64_t block) {
    return p.b.From(block % layers * depth, block / layers * width);
  };
  for (int64_t task = queue.Take(); task < blocks * strips;) {
    const int64_t block = task / strips;
    const int64_t col = block / layers * width;
    const int64_t k = block % layers * depth;
    FloatProduct part = p.Block(0, p.m, col, std::min(width, p.n - col));
    part.k = std::min(depth, p.k - k);
    part.a = p.a.From(0, k);
    part.b = b_of(block);
    if (k > 0) {
      part.addend = part.c.ReadOnly();
      part.beta = 1;
    }
    if (k + depth < p.k) part.epilogue = {};
    const PackedBlock packed(part, stream_b && block + 1 < blocks ? b_of(block + 1) : Factor{},
                             workspace);
    queue.AwaitFinished(block * strips);
    for (; task < (block + 1) * strips; task = queue.Take()) {
      packed.MultiplyStrip((task - block * strips) * kStripRows);
      queue.Finish();
    }
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
