// Winograd's F(4 x 4, 3 x 3): 36 matrix products between transformed tiles and transformed weights.
//
// Transformed weights are four times the size of plain ones. Here they only ever exist a few
// kilobytes at a time, in the level-1 cache, which is faster than reading them from memory.
#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <utility>

#include "aoti_shim/core/geometry.h"
#include "aoti_shim/cpu/conv/kernels/kernels.h"
#include "aoti_shim/cpu/conv/kernels/shares.h"
#include "aoti_shim/threads/parallel.h"
#include "base/fail.h"

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/conv/kernels/winograd.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

#include "aoti_shim/cpu/conv/kernels/tile-inl.h"
#include "aoti_shim/cpu/conv/kernels/transpose-inl.h"
#include "aoti_shim/cpu/conv/kernels/winograd_transforms-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace conv {
namespace {

constexpr int64_t kTaps = 9;
constexpr int64_t kProducts = kPoints * kPoints;
constexpr int64_t kDepth = 32;  // Input channels at a time.
constexpr int64_t kMaxTiles = 9 * kMaxRows;
constexpr int64_t kPanelFloats = kDepth * kPanelCols;

template <int64_t kCount>
constexpr std::array<int64_t, kCount> Multiples(int64_t step) {
  std::array<int64_t, kCount> multiples{};
  for (int64_t i = 0; i < kCount; ++i) multiples[i] = i * step;
  return multiples;
}

constexpr auto kTileOffsets = Multiples<kMaxTiles>(kDepth);
constexpr auto kChannelOffsets = Multiples<kDepth>(1);
constexpr std::array<float, kDepth> kZeros{};

bool AllFinite(const float* values, int64_t count) {
  std::atomic<bool> finite = true;
  ParallelFor(0, count, kElementGrain, [&](int64_t begin, int64_t end) HWY_ATTR {
    // x - x is zero unless x is NaN or infinite.
    Vector flags = hn::Zero(kFloats);
    const auto scan = [&](Vector x) HWY_ATTR { flags = hn::Or(flags, hn::Sub(x, x)); };
    for (; begin + kLanes <= end; begin += kLanes) scan(hn::LoadU(kFloats, values + begin));
    scan(hn::LoadN(kFloats, values + begin, end - begin));
    if (!hn::AllFalse(kFloats, hn::IsNaN(flags))) finite = false;
  });
  return finite;
}

// Some filters' taps, transposed so that the lanes are output channels.
struct Filters {
  const float* data;
  int64_t tap_stride;
  int64_t channel_stride;
  int64_t channels;
  int64_t vectors;
};

// Writes the panels of one row of the 6 x 6 transformed weights.
template <int64_t kRow>
HWY_NOINLINE void TransformWeightRow(const Filters filters, float* HWY_RESTRICT panels) {
  for (int64_t v = 0; v < filters.vectors; ++v) {
    const float* from = filters.data + v * kLanes;
    float* to = panels + v * kLanes;
    for (int64_t c = 0; c < filters.channels; ++c) {
      const auto tap = [&](int64_t i)
                           HWY_ATTR { return hn::Load(kFloats, from + i * filters.tap_stride); };
      Vector row[3];
      AOTI_UNROLL
      for (int64_t x = 0; x < 3; ++x)
        row[x] = TransformWeight(kRow, tap(x), tap(3 + x), tap(6 + x));
      AOTI_UNROLL
      for (int64_t x = 0; x < kPoints; ++x) {
        hn::Store(TransformWeight(x, row[0], row[1], row[2]), kFloats,
                  to + x * (kPanelFloats + kFloatsPerLine));
      }
      from += filters.channel_stride;
      to += kPanelCols;
    }
  }
}

constexpr std::array kTransformWeightRow = {TransformWeightRow<0>, TransformWeightRow<1>,
                                            TransformWeightRow<2>, TransformWeightRow<3>,
                                            TransformWeightRow<4>, TransformWeightRow<5>};

// Solves a few tiles, for some of the output channels, on the calling thread.
class TileBlock {
 public:
  static int64_t WorkspaceFloats(const ConvProblem& problem, int64_t tiles) {
    return kProducts * (CeilDiv(problem.inputs(), kDepth) * InputStride(tiles) + SumStride(tiles)) +
           (kTaps + kPoints) * (kPanelFloats + kFloatsPerLine);
  }

  TileBlock(const ConvProblem& problem, IndexRange tiles, float* workspace)
      : p_(problem),
        tiles_(tiles),
        input_stride_(InputStride(tiles.size())),
        sum_stride_(SumStride(tiles.size())),
        filters_(workspace),
        panels_(filters_ + kTaps * (kPanelFloats + kFloatsPerLine)),
        sums_(panels_ + kPoints * (kPanelFloats + kFloatsPerLine)),
        inputs_(sums_ + kProducts * sum_stride_) {}

  void Solve(IndexRange panels) const {
    for (int64_t i = 0; i < tiles_.size(); ++i) TransformTile(i);
    const int64_t first = panels.begin * kPanelCols;
    const int64_t last = std::min(panels.end * kPanelCols, p_.outputs());
    for (int64_t col = first; col < last; col += kPanelCols) {
      const IndexRange outputs = {col, std::min(col + kPanelCols, last)};
      for (int64_t channel = 0; channel < p_.inputs(); channel += kDepth)
        Multiply(outputs, channel);
      for (int64_t i = 0; i < tiles_.size(); ++i) FinishTile(i, outputs);
    }
    for (int64_t i = 0; i < tiles_.size(); ++i) {
      const Corner corner = CornerOf(i);
      for (int64_t y = 0; y < corner.rows; ++y) {
        ActivateUnlessClamp(p_.activation, p_.output + OutputAt(corner, y, 0) + first, corner.cols,
                            last - first, p_.outputs());
      }
    }
  }

 private:
  // Where a tile starts in the output, and how much of it lies inside.
  struct Corner {
    int64_t image;
    int64_t row;
    int64_t col;
    int64_t rows;
    int64_t cols;
  };

  // The extra line keeps the 36 matrices out of each other's cache sets.
  static int64_t InputStride(int64_t tiles) { return tiles * kDepth + kFloatsPerLine; }
  static int64_t SumStride(int64_t tiles) {
    return (CeilDiv(tiles * kPanelCols, kFloatsPerLine) | 1) * kFloatsPerLine;
  }

  Corner CornerOf(int64_t index) const {
    const int64_t across = CeilDiv(p_.width().output, kWinogradTile);
    const int64_t down = CeilDiv(p_.height().output, kWinogradTile);
    const int64_t tile = tiles_.begin + index;
    const int64_t row = tile / across % down * kWinogradTile;
    const int64_t col = tile % across * kWinogradTile;
    return {tile / across / down, row, col, std::min(kWinogradTile, p_.height().output - row),
            std::min(kWinogradTile, p_.width().output - col)};
  }

  int64_t OutputAt(const Corner& corner, int64_t y, int64_t x) const {
    const int64_t row = corner.image * p_.height().output + corner.row + y;
    return (row * p_.width().output + corner.col + x) * p_.outputs();
  }

  // The transformed inputs of all tiles, for one product and the kDepth channels from `channel`.
  float* InputsAt(int64_t channel, int64_t product) const {
    return inputs_ + (channel / kDepth * kProducts + product) * input_stride_;
  }

  HWY_NOINLINE void TransformTile(int64_t index) const {
    const Corner corner = CornerOf(index);
    const ConvAxis height = p_.height();
    const ConvAxis width = p_.width();
    const int64_t channels = p_.inputs();
    const int64_t stride = input_stride_;
    for (int64_t first = 0; first < channels; first += kDepth) {
      const float* pixels[kPoints][kPoints];
      for (int64_t y = 0; y < kPoints; ++y) {
        const int64_t row = corner.row + y - height.padding;
        for (int64_t x = 0; x < kPoints; ++x) {
          const int64_t col = corner.col + x - width.padding;
          const bool inside = row >= 0 && row < height.input && col >= 0 && col < width.input;
          const int64_t pixel = (corner.image * height.input + row) * width.input + col;
          pixels[y][x] = inside ? p_.input + pixel * channels + first : kZeros.data();
        }
      }
      float* const to = InputsAt(first, 0) + index * kDepth;
      const int64_t count = std::min(kDepth, channels - first);
      const auto transform = [&](int64_t c, int64_t lanes) HWY_ATTR {
        Vector half[kPoints][kPoints];
        for (int64_t y = 0; y < kPoints; ++y) {
          Vector line[kPoints];
          AOTI_UNROLL
          for (int64_t x = 0; x < kPoints; ++x) line[x] = LoadUpTo(pixels[y][x] + c, lanes);
          TransformInput(line);
          AOTI_UNROLL
          for (int64_t x = 0; x < kPoints; ++x) half[x][y] = line[x];
        }
        for (int64_t x = 0; x < kPoints; ++x) {
          Vector line[kPoints];
          AOTI_UNROLL
          for (int64_t y = 0; y < kPoints; ++y) line[y] = half[x][y];
          TransformInput(line);
          AOTI_UNROLL
          for (int64_t y = 0; y < kPoints; ++y) {
            hn::Store(line[y], kFloats, to + (y * kPoints + x) * stride + c);
          }
        }
      };
      for (int64_t c = 0; c < count; c += kLanes) transform(c, count - c);
    }
  }

  // The weights of the kDepth channels from `channel` are this many runs in each filter.
  int64_t runs() const { return p_.weight_is_channels_last ? kTaps : 1; }
  const float* RunAt(int64_t output, int64_t channel, int64_t run) const {
    return p_.weight + (output * kTaps + run) * p_.inputs() + channel * (kTaps / runs());
  }

  Filters LoadFilters(IndexRange outputs, int64_t channel) const {
    const int64_t channels = std::min(kDepth, p_.inputs() - channel);
    constexpr int64_t kRunStride = kPanelFloats + kFloatsPerLine;
    for (int64_t run = 0; run < runs(); ++run) {
      TransposePadded(RunAt(outputs.begin, channel, run), kTaps * p_.inputs(), outputs.size(),
                      channels * (kTaps / runs()), filters_ + run * kRunStride, kPanelCols);
    }
    const int64_t vectors = VectorsFor(outputs.size());
    if (p_.weight_is_channels_last) return {filters_, kRunStride, kPanelCols, channels, vectors};
    return {filters_, kPanelCols, kTaps * kPanelCols, channels, vectors};
  }

  // Starts to fetch what LoadFilters will read of one filter.
  void Prefetch(int64_t output, int64_t channel) const {
    if (output >= p_.outputs()) return;
    const int64_t length = std::min(kDepth, p_.inputs() - channel) * (kTaps / runs());
    for (int64_t run = 0; run < runs(); ++run) {
      const float* const from = RunAt(output, channel, run);
      for (int64_t i = 0; i < length; i += kFloatsPerLine) __builtin_prefetch(from + i, 0, 2);
    }
  }

  // Adds the kDepth channels from `channel` to the sums of all the products.
  void Multiply(IndexRange outputs, int64_t channel) const {
    const Filters filters = LoadFilters(outputs, channel);
    const bool last = channel + kDepth >= p_.inputs();
    const IndexRange next = {last ? outputs.end : outputs.begin,
                             (last ? outputs.end : outputs.begin) + kPanelCols};
    const RowTiling tiling(tiles_.size());
    PanelProduct product = {.rows = kTileOffsets.data(),
                            .taps = kChannelOffsets.data(),
                            .depth = filters.channels,
                            .cols = filters.vectors * kLanes,
                            .output_stride = kPanelCols};
    for (int64_t i = 0; i < kProducts; ++i) {
      if (i % kPoints == 0) kTransformWeightRow[i / kPoints](filters, panels_);
      const IndexRange ahead = next.Part(i, kProducts);
      for (int64_t output = ahead.begin; output < ahead.end; ++output) {
        Prefetch(output, last ? 0 : channel + kDepth);
      }
      product.input = InputsAt(channel, i);
      product.panel = panels_ + i % kPoints * (kPanelFloats + kFloatsPerLine);
      product.output = sums_ + i * sum_stride_;
      product.addend = channel > 0 ? product.output : nullptr;
      tiling.Multiply(product);
    }
  }

  HWY_NOINLINE void FinishTile(int64_t index, IndexRange outputs) const {
    const Corner corner = CornerOf(index);
    const Clamp clamp = Clamp::Of(p_.activation);
    const int64_t stride = sum_stride_;
    const int64_t pixel_stride = p_.outputs();
    const int64_t row_stride = p_.width().output * pixel_stride;
    const int64_t origin = OutputAt(corner, 0, 0);
    const float* const residual = p_.residual;
    float* const output = p_.output;
    for (int64_t col = outputs.begin; col < outputs.end; col += kLanes) {
      const int64_t lanes = outputs.end - col;
      const float* const sums = sums_ + index * kPanelCols + (col - outputs.begin);
      Vector half[kWinogradTile][kPoints];
      for (int64_t x = 0; x < kPoints; ++x) {
        Vector line[kPoints];
        AOTI_UNROLL
        for (int64_t y = 0; y < kPoints; ++y) {
          line[y] = hn::Load(kFloats, sums + (y * kPoints + x) * stride);
        }
        TransformOutput(line);
        AOTI_UNROLL
        for (int64_t y = 0; y < kWinogradTile; ++y) half[y][x] = line[y];
      }
      const Vector bias = p_.bias != nullptr ? LoadUpTo(p_.bias + col, lanes) : hn::Zero(kFloats);
      for (int64_t y = 0; y < corner.rows; ++y) {
        Vector line[kPoints];
        AOTI_UNROLL
        for (int64_t x = 0; x < kPoints; ++x) line[x] = half[y][x];
        TransformOutput(line);
        AOTI_UNROLL
        for (int64_t x = 0; x < kWinogradTile; ++x) {
          if (x == corner.cols) break;
          const int64_t at = origin + y * row_stride + x * pixel_stride + col;
          Vector value = AddScaled(1 / (kOutputGain * kOutputGain), line[x], bias);
          if (residual != nullptr) value = hn::Add(value, LoadUpTo(residual + at, lanes));
          StoreUpTo(clamp(value), output + at, lanes);
        }
      }
    }
  }

  const ConvProblem& p_;
  IndexRange tiles_;
  int64_t input_stride_;
  int64_t sum_stride_;
  float* filters_;
  float* panels_;  // One row of the transformed weights.
  float* sums_;    // [kProducts, tiles, kPanelCols]
  float* inputs_;  // [channels / kDepth, kProducts, tiles, kDepth]: the order in which it is read.
};

}  // namespace
}  // namespace conv

bool TryConvolveByWinograd(const ConvProblem& problem, ConvSplit split) {
  if (!conv::AllFinite(problem.input, problem.input_pixels() * problem.inputs())) return false;
  const int64_t tiles = CountWinogradTiles(problem);
  const double work =
      static_cast<double>(tiles * conv::kProducts) * problem.inputs() * problem.outputs();
  const int64_t workspace =
      conv::TileBlock::WorkspaceFloats(problem, std::min(tiles, conv::kMaxTiles));
  ForEachShare(tiles, CeilDiv(problem.outputs(), conv::kPanelCols), work, split, workspace,
               [&](const Share& share) {
                 const int64_t blocks = CeilDiv(share.rows.size(), conv::kMaxTiles);
                 for (int64_t block = 0; block < blocks; ++block) {
                   conv::TileBlock(problem, share.rows.Part(block, blocks), share.workspace)
                       .Solve(share.panels);
                 }
               });
  return true;
}

std::string DescribeWinograd() {
  return Concat("Winograd F(4x4, 3x3), tiles of ", conv::kMaxRows, " x ", conv::kPanelCols,
                ", depth ", conv::kDepth, ", ", hwy::TargetName(HWY_TARGET),
                ", weights transformed in cache");
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(TryConvolveByWinograd);
HWY_EXPORT(DescribeWinograd);

bool SuitsWinograd(const ConvProblem& problem) {
  const auto suits = [](const ConvAxis& axis) {
    return axis.kernel == 3 && axis.stride == 1 && axis.dilation == 1;
  };
  return problem.groups == 1 && problem.is_planar() && suits(problem.height()) &&
         suits(problem.width());
}

int64_t CountWinogradTiles(const ConvProblem& problem) {
  return problem.batch * CeilDiv(problem.height().output, kWinogradTile) *
         CeilDiv(problem.width().output, kWinogradTile);
}

bool TryConvolveByWinograd(const ConvProblem& problem, ConvSplit split) {
  return HWY_DYNAMIC_DISPATCH(TryConvolveByWinograd)(problem, split);
}

std::string DescribeWinograd() { return HWY_DYNAMIC_DISPATCH(DescribeWinograd)(); }

}  // namespace aoti::shim::cpu
#endif
