// Depthwise convolution. The lanes are channels, so each tap is one multiply-add with no shuffle.
#include <algorithm>
#include <cstdint>
#include <string>

#include "aoti_shim/core/geometry.h"
#include "aoti_shim/cpu/conv/kernels/kernels.h"
#include "aoti_shim/cpu/conv/kernels/shares.h"
#include "schemas/fail.h"

// clang-format off
#include "aoti_shim/cpu/gemm/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/conv/kernels/depthwise.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

#include "aoti_shim/cpu/conv/kernels/activate-inl.h"
#include "aoti_shim/cpu/conv/kernels/transpose-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace conv {
namespace {

// A tile has enough independent sums to hide the latency of a multiply-add.
constexpr int64_t kTilePixels = 4;
constexpr int64_t kTileVectors = 2;
constexpr int64_t kTileChannels = kTileVectors * kLanes;

// One line of the output, with the rows of taps that meet the image.
struct Line {
  ConvAxis x;
  int64_t channels;
  int64_t tap_rows;
  const float* input;    // The line that the first of those rows meets.
  int64_t input_step;    // From there to the next.
  const float* weights;  // [tap_rows, x.kernel, weight_stride]
  int64_t weight_stride;
  const float* bias;
  const float* residual;
  float* output;
  Clamp clamp;
};

// Computes `pixels` pixels from `col`, for `channels`. Unless kRagged, those are whole tiles.
// Unless kAtEdge, there are kTilePixels, and all their taps meet the image.
template <bool kAtEdge, bool kRagged>
[[gnu::flatten]] HWY_NOINLINE void SolveTiles(const Line& shared_line, int64_t col, int64_t pixels,
                                              IndexRange channels) {
  constexpr int64_t kVectors = kRagged ? 1 : kTileVectors;
  const Line line = shared_line;  // A copy that stores cannot alias.
  const int64_t pixel_step = line.x.stride * line.channels;
  for (int64_t c = channels.begin; c < channels.end; c += kVectors * kLanes) {
    const int64_t lanes = kRagged ? channels.end - c : kLanes;
    Vector sums[kTilePixels][kVectors];
    AOTI_UNROLL
    for (int64_t v = 0; v < kVectors; ++v) {
      const Vector bias =
          line.bias != nullptr ? LoadUpTo(line.bias + c + v * kLanes, lanes) : hn::Zero(kFloats);
      AOTI_UNROLL
      for (int64_t i = 0; i < kTilePixels; ++i) sums[i][v] = bias;
    }

    const float* weights = line.weights + c;
    for (int64_t y = 0; y < line.tap_rows; ++y) {
      const float* const input = line.input + y * line.input_step + c;
      int64_t x = col * line.x.stride - line.x.padding;
      for (int64_t tap = 0; tap < line.x.kernel; ++tap) {
        Vector weight[kVectors];
        AOTI_UNROLL
        for (int64_t v = 0; v < kVectors; ++v) weight[v] = hn::Load(kFloats, weights + v * kLanes);
        AOTI_UNROLL
        for (int64_t i = 0; i < kTilePixels; ++i) {
          if (kAtEdge &&
              static_cast<uint64_t>(x + i * line.x.stride) >= static_cast<uint64_t>(line.x.input)) {
            continue;
          }
          const float* const from = input + (x * line.channels + i * pixel_step);
          AOTI_UNROLL
          for (int64_t v = 0; v < kVectors; ++v) {
            sums[i][v] = hn::MulAdd(LoadUpTo(from + v * kLanes, lanes), weight[v], sums[i][v]);
          }
        }
        x += line.x.dilation;
        weights += line.weight_stride;
      }
    }

    AOTI_UNROLL
    for (int64_t i = 0; i < kTilePixels; ++i) {
      if (kAtEdge && i == pixels) break;
      AOTI_UNROLL
      for (int64_t v = 0; v < kVectors; ++v) {
        const int64_t at = (col + i) * line.channels + c + v * kLanes;
        Vector value = sums[i][v];
        if (line.residual != nullptr) value = hn::Add(value, LoadUpTo(line.residual + at, lanes));
        StoreUpTo(line.clamp(value), line.output + at, lanes);
      }
    }
  }
}

void SolveLine(const Line& line, IndexRange channels) {
  const ConvAxis& x = line.x;
  const int64_t whole = channels.begin + channels.size() / kTileChannels * kTileChannels;
  const int64_t reach = (kTilePixels - 1) * x.stride + (x.kernel - 1) * x.dilation;
  for (int64_t col = 0; col < x.output; col += kTilePixels) {
    const int64_t pixels = std::min(kTilePixels, x.output - col);
    const int64_t first = col * x.stride - x.padding;
    if (first >= 0 && first + reach < x.input) {
      SolveTiles<false, false>(line, col, pixels, {channels.begin, whole});
    } else {
      SolveTiles<true, false>(line, col, pixels, {channels.begin, whole});
    }
    if (whole < channels.end) SolveTiles<true, true>(line, col, pixels, {whole, channels.end});
  }
}

int64_t WeightStride(const ConvProblem& p) { return VectorsFor(p.groups) * kLanes; }

void SolveShare(const ConvProblem& p, const Share& share) {
  const ConvAxis& y = p.height();
  const ConvAxis& x = p.width();
  const IndexRange channels = {share.panels.begin * kTileChannels,
                               std::min(share.panels.end * kTileChannels, p.groups)};
  TransposePadded(p.weight + channels.begin * p.taps(), p.taps(), channels.size(), p.taps(),
                  share.workspace + channels.begin, WeightStride(p));
  const int64_t input_line = x.input * p.groups;
  const int64_t output_line = x.output * p.groups;
  for (int64_t index = share.rows.begin; index < share.rows.end; ++index) {
    const int64_t top = index % y.output * y.stride - y.padding;
    const int64_t first = CeilDiv(std::max<int64_t>(-top, 0), y.dilation);
    const int64_t last = std::min(y.kernel, CeilDiv(y.input - top, y.dilation));
    const int64_t row = first < last ? index / y.output * y.input + top + first * y.dilation : 0;
    float* const output = p.output + index * output_line;
    SolveLine({.x = x,
               .channels = p.groups,
               .tap_rows = last - first,
               .input = p.input + row * input_line,
               .input_step = y.dilation * input_line,
               .weights = share.workspace + std::min(first, y.kernel) * x.kernel * WeightStride(p),
               .weight_stride = WeightStride(p),
               .bias = p.bias,
               .residual = p.residual != nullptr ? p.residual + index * output_line : nullptr,
               .output = output,
               .clamp = Clamp::Of(p.activation)},
              channels);
    ActivateUnlessClamp(p.activation, output + channels.begin, x.output, channels.size(), p.groups);
  }
}

}  // namespace
}  // namespace conv

void ConvolveDepthwise(const ConvProblem& problem) {
  // Each multiply-add needs a load of its own, so it counts for several.
  const double work = 4 * static_cast<double>(problem.output_pixels()) * problem.groups *
                      static_cast<double>(problem.taps());
  ForEachShare(problem.batch * problem.height().output,
               CeilDiv(problem.groups, conv::kTileChannels), work, ConvSplit::kPixels,
               problem.taps() * conv::WeightStride(problem),
               [&](const Share& share) { conv::SolveShare(problem, share); });
}

std::string DescribeDepthwise() {
  return Concat("depthwise, tiles of ", conv::kTilePixels, " pixels x ", conv::kTileChannels,
                " channels, ", hwy::TargetName(HWY_TARGET), ", weights packed in cache");
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(ConvolveDepthwise);
HWY_EXPORT(DescribeDepthwise);

bool SuitsDepthwise(const ConvProblem& problem) {
  return problem.is_planar() && problem.group_inputs == 1 && problem.group_outputs == 1;
}

void ConvolveDepthwise(const ConvProblem& problem) {
  HWY_DYNAMIC_DISPATCH(ConvolveDepthwise)(problem);
}

std::string DescribeDepthwise() { return HWY_DYNAMIC_DISPATCH(DescribeDepthwise)(); }

}  // namespace aoti::shim::cpu
#endif
