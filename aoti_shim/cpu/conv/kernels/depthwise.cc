// Depthwise convolution. The lanes are channels, so each tap is one multiply-add with no shuffle.
#include <algorithm>
#include <cstdint>
#include <string>

#include "aoti_shim/core/geometry.h"
#include "aoti_shim/cpu/conv/kernels/kernels.h"
#include "aoti_shim/cpu/conv/kernels/shares.h"
#include "base/fail.h"

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/conv/kernels/depthwise.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

#include "aoti_shim/cpu/conv/kernels/transpose-inl.h"
#include "aoti_shim/cpu/post_ops/activate-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace conv {
namespace {

// A tile is one vector of channels at this many pixels: what the registers hold beside 7 weights.
constexpr int64_t kTilePixels = 7;
// Threads divide the channels at whole cache lines.
constexpr int64_t kShareChannels = std::max(kLanes, kFloatsPerLine);

// One line of the output, with the rows of taps that meet the image.
struct Line {
  ConvAxis x;
  int64_t channels;
  int64_t tap_rows;  // In each of `tap_planes` planes.
  int64_t tap_planes;
  int64_t input_plane_step;
  int64_t plane_taps;
  const float* input;    // The line that the first of those rows meets.
  int64_t input_step;    // From there to the next.
  const float* weights;  // [channels / kLanes, taps, kLanes], from the first of those rows.
  int64_t taps;
  const float* bias;
  const float* residual;
  float* output;
  Clamp clamp;
};

// Computes the tiles from `col`, for `channels`. With a kWidth of 0 it takes any line. Otherwise
// the channels are whole vectors, there is no dilation, and each input is loaded once for all its
// taps.
template <int64_t kWidth, int64_t kStride, bool kOnePlane = true>
[[gnu::flatten]] HWY_NOINLINE void SolveTiles(const Line& shared_line, int64_t col,
                                              IndexRange channels) {
  const Line line = shared_line;  // A copy that stores cannot alias.
  const int64_t pixels = std::min(kTilePixels, line.x.output - col);
  const int64_t left = col * line.x.stride - line.x.padding;
  const auto is_inside = [&](int64_t x) { return x >= 0 && x < line.x.input; };
  constexpr int64_t kSpan = (kTilePixels - 1) * kStride + kWidth;
  uint32_t inside = 0;
  for (int64_t x = 0; x < kSpan; ++x) inside |= uint32_t{is_inside(left + x)} << x;

  for (int64_t c = channels.begin; c < channels.end; c += kLanes) {
    const int64_t lanes = kWidth == 0 ? channels.end - c : kLanes;
    Vector sums[kTilePixels];
    const Vector bias = line.bias != nullptr ? LoadUpTo(line.bias + c, lanes) : hn::Zero(kFloats);
    AOTI_UNROLL
    for (Vector& sum : sums) sum = bias;

    for (int64_t z = 0; z < (kOnePlane ? 1 : line.tap_planes); ++z) {
      const float* weights = line.weights + c * line.taps + z * line.plane_taps * kLanes;
      int64_t start = z * line.input_plane_step + left * line.channels + c;
      for (int64_t y = 0; y < line.tap_rows; ++y, start += line.input_step) {
        if constexpr (kWidth == 0) {
          for (int64_t tap = 0; tap < line.x.kernel; ++tap, weights += kLanes) {
            AOTI_UNROLL
            for (int64_t i = 0; i < kTilePixels; ++i) {
              const int64_t x = i * line.x.stride + tap * line.x.dilation;
              if (!is_inside(left + x)) continue;
              sums[i] = hn::MulAdd(LoadUpTo(line.input + (start + x * line.channels), lanes),
                                   hn::Load(kFloats, weights), sums[i]);
            }
          }
        } else {
          Vector row[kWidth];
          AOTI_UNROLL
          for (int64_t tap = 0; tap < kWidth; ++tap)
            row[tap] = hn::Load(kFloats, weights + tap * kLanes);
          weights += kWidth * kLanes;
          int64_t at = start;
#pragma GCC unroll 32
          for (int64_t x = 0; x < kSpan; ++x, at += line.channels) {
            if (HWY_UNLIKELY((inside >> x & 1) == 0)) continue;
            const Vector value = hn::LoadU(kFloats, line.input + at);
            AOTI_UNROLL
            for (int64_t i = 0; i < kTilePixels; ++i) {
              const int64_t tap = x - i * kStride;
              if (tap >= 0 && tap < kWidth) sums[i] = hn::MulAdd(value, row[tap], sums[i]);
            }
          }
        }
      }
    }

    int64_t at = col * line.channels + c;
    AOTI_UNROLL
    for (int64_t i = 0; i < kTilePixels; ++i, at += line.channels) {
      if (i == pixels) break;
      if (line.residual != nullptr) sums[i] = hn::Add(sums[i], LoadUpTo(line.residual + at, lanes));
      StoreUpTo(line.clamp(sums[i]), line.output + at, lanes);
    }
  }
}

auto FindTileSolver(const ConvAxis& x, int64_t planes) {
  const int64_t width = x.dilation == 1 ? x.kernel : 0;
  if (planes != 1)
    return width == 3 && x.stride == 1 ? SolveTiles<3, 1, false> : SolveTiles<0, 0, false>;
  if (width == 3 && x.stride <= 2) return x.stride == 1 ? SolveTiles<3, 1> : SolveTiles<3, 2>;
  if (width == 5 && x.stride <= 2) return x.stride == 1 ? SolveTiles<5, 1> : SolveTiles<5, 2>;
  return width == 7 && x.stride == 1 ? SolveTiles<7, 1> : SolveTiles<0, 0, false>;
}

void SolveLine(const Line& line, IndexRange channels) {
  const int64_t whole = channels.end / kLanes * kLanes;
  const auto solve_tiles = FindTileSolver(line.x, line.tap_planes);
  for (int64_t col = 0; col < line.x.output; col += kTilePixels) {
    solve_tiles(line, col, {channels.begin, whole});
    if (whole < channels.end) SolveTiles<0, 0, false>(line, col, {whole, channels.end});
  }
}

// The taps along an axis that meet the image at an output position.
struct Reach {
  Reach(const ConvAxis& axis, int64_t position) {
    const int64_t start = position * axis.stride - axis.padding;
    const int64_t skipped = start < 0 ? CeilDiv(-start, axis.dilation) : 0;
    taps = std::min(axis.kernel, CeilDiv(axis.input - start, axis.dilation)) - skipped;
    if (taps <= 0) return;
    first_tap = skipped;
    input = start + skipped * axis.dilation;
  }

  int64_t taps;
  int64_t first_tap = 0;
  int64_t input = 0;  // What the first of them meets.
};

void SolveShare(const ConvProblem& p, const Share& share) {
  const auto& [z, y, x] = p.axes;
  const IndexRange channels = {share.panels.begin * kShareChannels,
                               std::min(share.panels.end * kShareChannels, p.groups)};
  const int64_t taps = p.taps();
  for (int64_t c = channels.begin; c < channels.end; c += kLanes) {
    TransposePadded(p.weight + c * taps, taps, std::min(kLanes, channels.end - c), taps,
                    share.workspace + c * taps, kLanes);
  }
  const int64_t input_line = x.input * p.groups;
  const int64_t output_line = x.output * p.groups;
  for (int64_t index = share.rows.begin; index < share.rows.end; ++index) {
    const int64_t plane = index / y.output;
    const Reach planes(z, plane % z.output);
    const Reach rows(y, index % y.output);
    const int64_t row = (plane / z.output * z.input + planes.input) * y.input + rows.input;
    float* const output = p.output + index * output_line;
    SolveLine({.x = x,
               .channels = p.groups,
               .tap_rows = rows.taps,
               .tap_planes = planes.taps,
               .input_plane_step = std::min(z.dilation, z.input) * y.input * input_line,
               .plane_taps = y.kernel * x.kernel,
               .input = p.input + row * input_line,
               .input_step = y.dilation * input_line,
               .weights = share.workspace +
                          (planes.first_tap * y.kernel + rows.first_tap) * x.kernel * kLanes,
               .taps = taps,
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

void ConvolveDepthwise(const ConvProblem& problem, ConvSplit split) {
  // Each multiply-add needs a load of its own, so it counts for several.
  const double work = 4 * static_cast<double>(problem.output_pixels()) * problem.groups *
                      static_cast<double>(problem.taps());
  ForEachShare(problem.output_pixels() / problem.width().output,
               CeilDiv(problem.groups, conv::kShareChannels), work, split,
               problem.taps() * VectorsFor(problem.groups) * kLanes,
               [&](const Share& share) { conv::SolveShare(problem, share); });
}

std::string DescribeDepthwise() {
  return Concat("depthwise, tiles of ", conv::kTilePixels, " pixels x ", kLanes, " channels, ",
                hwy::TargetName(HWY_TARGET), ", weights packed in cache");
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(ConvolveDepthwise);
HWY_EXPORT(DescribeDepthwise);

bool SuitsDepthwise(const ConvProblem& problem) {
  return problem.group_inputs == 1 && problem.group_outputs == 1;
}

void ConvolveDepthwise(const ConvProblem& problem, ConvSplit split) {
  HWY_DYNAMIC_DISPATCH(ConvolveDepthwise)(problem, split);
}

std::string DescribeDepthwise() { return HWY_DYNAMIC_DISPATCH(DescribeDepthwise)(); }

}  // namespace aoti::shim::cpu
#endif
