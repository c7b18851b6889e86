// The register-tiled product at the heart of the dense convolutions.
//
// Its right operand is a panel: weights, packed so that the lanes are output channels. Its left
// operand is read where it lies, through two tables of offsets. That covers every rank, stride and
// dilation, and no patch of the input is ever copied out.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_CONV_KERNELS_TILE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_CONV_KERNELS_TILE_INL_H_
#undef AOTI_SHIM_CPU_CONV_KERNELS_TILE_INL_H_
#else
#define AOTI_SHIM_CPU_CONV_KERNELS_TILE_INL_H_
#endif

#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>

#include "aoti_shim/cpu/post_ops/activate-inl.h"
#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE::conv {

// A tile's sums take three quarters of the vector registers.
inline constexpr int64_t kMaxRows = 6;
inline constexpr int64_t kMaxVectors = HWY_TARGET <= HWY_AVX3 ? 4 : 2;
inline constexpr int64_t kPanelCols = kMaxVectors * kLanes;

// output[i, j] = clamp(bias[j] + addend[i, j] + sum of input[rows[i] + taps[k]] * panel[k, j]).
struct PanelProduct {
  const float* input = nullptr;
  const int64_t* rows = nullptr;
  const int64_t* taps = nullptr;
  int64_t depth = 0;
  const float* panel = nullptr;  // Aligned rows of kPanelCols.
  int64_t cols = 0;
  const float* bias = nullptr;    // May be null.
  const float* addend = nullptr;  // May be null or `output`, and has its stride.
  float* output = nullptr;
  int64_t output_stride = 0;
  Clamp clamp;

  // The weights to pack next: `next_rows` runs of `depth`. Fetching them during this product hides
  // their trip from memory.
  const float* next = nullptr;
  int64_t next_rows = 0;
  int64_t next_stride = 0;
};

// Finishes `rows` rows from `first_row`, whose last vector is not full, from rows of kPanelCols
// sums.
HWY_NOINLINE inline void FinishRagged(const PanelProduct& p, int64_t first_row, int64_t rows,
                                      const float* sums) {
  for (int64_t i = 0; i < rows; ++i) {
    for (int64_t col = 0; col < p.cols; col += kLanes) {
      const int64_t at = (first_row + i) * p.output_stride + col;
      Vector sum = hn::Load(kFloats, sums + i * kPanelCols + col);
      if (p.addend != nullptr) sum = hn::Add(sum, LoadUpTo(p.addend + at, p.cols - col));
      StoreUpTo(p.clamp(sum), p.output + at, p.cols - col);
    }
  }
}

// Solves `count` tiles from `first_row`. Each fetches `share` rows of the next weights, and the
// first starts at the row `fetched`.
template <int64_t kRows, int64_t kVectors>
[[gnu::flatten]] HWY_NOINLINE void MultiplyTiles(const PanelProduct& product, int64_t first_row,
                                                 int64_t count, int64_t fetched, int64_t share) {
  const PanelProduct p = product;  // A copy that stores cannot alias.
  HWY_ALIGN float bias[kVectors * kLanes];
  AOTI_UNROLL
  for (int64_t col = 0; col < kVectors * kLanes; col += kLanes) {
    hn::Store(p.bias != nullptr ? LoadUpTo(p.bias + col, p.cols - col) : hn::Zero(kFloats), kFloats,
              bias + col);
  }
  for (int64_t row = first_row; count > 0; --count, row += kRows, fetched += share) {
    Vector sums[kRows][kVectors];
    const float* inputs[kRows];
    float* const output = p.output + row * p.output_stride;
    AOTI_UNROLL
    for (int64_t i = 0; i < kRows; ++i) {
      inputs[i] = p.input + p.rows[row + i];
      AOTI_UNROLL
      for (int64_t v = 0; v < kVectors; ++v) {
        sums[i][v] = hn::Load(kFloats, bias + v * kLanes);
        if (v * kLanes % kFloatsPerLine == 0)
          __builtin_prefetch(output + i * p.output_stride + v * kLanes, 1);
      }
    }

    const int64_t to_fetch = std::min(share, p.next_rows - fetched);
    const int64_t run = to_fetch > 0 ? kFloatsPerLine : p.depth;
    const float* panel = p.panel;
    for (int64_t k = 0; k < p.depth; k += run) {
      for (int64_t i = 0; i < to_fetch; ++i) {
        __builtin_prefetch(p.next + (fetched + i) * p.next_stride + k, 0, 2);
      }
      // Unrolled, GCC shuffles the sums among the registers and spills some.
      const int64_t* tap = p.taps + k;
      const int64_t* const end = p.taps + std::min(k + run, p.depth);
      do {
        Vector weights[kVectors];
        AOTI_UNROLL
        for (int64_t v = 0; v < kVectors; ++v) weights[v] = hn::Load(kFloats, panel + v * kLanes);
        AOTI_UNROLL
        for (int64_t i = 0; i < kRows; ++i) {
          const Vector value = hn::Set(kFloats, inputs[i][*tap]);
          AOTI_UNROLL
          for (int64_t v = 0; v < kVectors; ++v) {
            sums[i][v] = hn::MulAdd(value, weights[v], sums[i][v]);
          }
        }
        panel += kPanelCols;
      } while (++tap != end);
    }

    const auto for_each_sum = [&](const auto& visit) HWY_ATTR {
      AOTI_UNROLL
      for (int64_t i = 0; i < kRows; ++i) {
        AOTI_UNROLL
        for (int64_t v = 0; v < kVectors; ++v) visit(sums[i][v], i, v * kLanes);
      }
    };
    if (HWY_UNLIKELY(p.cols < kVectors * kLanes)) {
      HWY_ALIGN float spilled[kRows * kPanelCols];
      for_each_sum([&](Vector& sum, int64_t i, int64_t col)
                       HWY_ATTR { hn::Store(sum, kFloats, spilled + i * kPanelCols + col); });
      FinishRagged(product, row, kRows, spilled);
      continue;
    }
    if (p.addend != nullptr) {
      const float* const addend = p.addend + row * p.output_stride;
      for_each_sum([&](Vector& sum, int64_t i, int64_t col) HWY_ATTR {
        sum = hn::Add(sum, hn::LoadU(kFloats, addend + i * p.output_stride + col));
      });
    }
    if (p.clamp.active) {
      for_each_sum([&](Vector& sum, int64_t, int64_t) HWY_ATTR { sum = p.clamp(sum); });
    }
    for_each_sum([&](Vector& sum, int64_t i, int64_t col)
                     HWY_ATTR { hn::StoreU(sum, kFloats, output + i * p.output_stride + col); });
  }
}

using TileKernel = void (*)(const PanelProduct&, int64_t, int64_t, int64_t, int64_t);

template <int64_t kVectors = kMaxVectors>
HWY_INLINE TileKernel FindTileKernel(int64_t rows, int64_t vectors) {
  if constexpr (kVectors > 1) {
    if (vectors < kVectors) return FindTileKernel<kVectors - 1>(rows, vectors);
  }
  static constexpr TileKernel kByRows[kMaxRows] = {
      MultiplyTiles<1, kVectors>, MultiplyTiles<2, kVectors>, MultiplyTiles<3, kVectors>,
      MultiplyTiles<4, kVectors>, MultiplyTiles<5, kVectors>, MultiplyTiles<6, kVectors>};
  return kByRows[rows - 1];
}

// Cuts rows into tiles of nearly equal height, since a short one cannot keep the processor busy.
class RowTiling {
 public:
  explicit RowTiling(int64_t rows)
      : tiles_((rows + kMaxRows - 1) / kMaxRows), height_(rows / tiles_), taller_(rows % tiles_) {}

  HWY_INLINE void Multiply(const PanelProduct& p) const {
    const int64_t vectors = VectorsFor(p.cols);
    const int64_t share = p.next_rows > 0 ? (p.next_rows + tiles_ - 1) / tiles_ : 0;
    if (taller_ > 0) FindTileKernel(height_ + 1, vectors)(p, 0, taller_, 0, share);
    FindTileKernel(height_, vectors)(p, taller_ * (height_ + 1), tiles_ - taller_, taller_ * share,
                                     share);
  }

 private:
  int64_t tiles_;
  int64_t height_;
  int64_t taller_;  // How many tiles have one more row.
};

}  // namespace aoti::shim::cpu::HWY_NAMESPACE::conv
HWY_AFTER_NAMESPACE();

#endif
