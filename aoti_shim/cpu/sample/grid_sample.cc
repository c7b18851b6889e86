#include "aoti_shim/cpu/sample/grid_sample.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

constexpr int64_t kAxes = 3;
constexpr int64_t kCorners = 8;

enum class Padding : uint8_t { kZeros, kBorder, kReflection };

struct Sampling {
  bool nearest;
  Padding padding;
  bool align_corners;
};

// Folds `x` into [low, low + span], as two facing mirrors would.
template <typename T>
T Reflect(T x, T low, T span) {
  if (span == 0) return 0;
  const T distance = std::abs(x - low);
  const T rest = std::fmod(distance, span);
  return (std::fmod(std::floor(distance / span), T{2}) == 0 ? rest : span - rest) + low;
}

// Maps a grid coordinate to a fractional index along an axis of `size` elements.
template <typename T>
T SourceIndex(T coordinate, T size, const Sampling& sampling) {
  T x = sampling.align_corners ? (coordinate + 1) / 2 * (size - 1)
                               : ((coordinate + 1) * size - 1) / 2;
  if (sampling.padding == Padding::kReflection) {
    x = sampling.align_corners ? Reflect(x, T{0}, size - 1) : Reflect(x, T{-0.5}, size);
  }
  // This order takes NaN to the last element, as PyTorch does.
  if (sampling.padding != Padding::kZeros) x = std::min(size - 1, std::max(x, T{0}));
  return sampling.nearest ? std::nearbyint(x) : x;
}

// The input elements that one point blends, less those that are out of bounds.
template <typename T>
struct Corners {
  std::array<int64_t, kCorners> offsets = {0};
  std::array<T, kCorners> weights = {1};
  int64_t count = 1;
};

template <typename T>
Corners<T> CornersAround(const T* point, const Tensor& input, const Sampling& sampling) {
  Corners<T> corners;
  for (int64_t axis = 0; axis < kAxes; ++axis) {
    const int64_t size = input.size(-1 - axis);
    const T x = SourceIndex(point[axis], static_cast<T>(size), sampling);
    if (!(x >= -1 && x < static_cast<T>(size))) return {.count = 0};
    const T below = std::floor(x);
    Corners<T> split = {.count = 0};
    for (int64_t side = 0; side < (sampling.nearest ? 1 : 2); ++side) {
      const int64_t index = static_cast<int64_t>(below) + side;
      if (index < 0 || index >= size) continue;
      const T weight = side == 0 ? below + 1 - x : x - below;
      for (int64_t i = 0; i < corners.count; ++i, ++split.count) {
        split.offsets[split.count] = corners.offsets[i] + index * input.stride(-1 - axis);
        split.weights[split.count] = corners.weights[i] * weight;
      }
    }
    corners = split;
  }
  return corners;
}

// `result` and `grid` are contiguous.
template <typename T>
void Sample(const Tensor& result, const Tensor& input, const Tensor& grid,
            const Sampling& sampling) {
  const int64_t channels = input.size(1);
  const int64_t channel_stride = input.stride(1);
  const int64_t points = grid.size(1) * grid.size(2) * grid.size(3);
  const int64_t grain = CeilDiv(kElementGrain, kCorners * (channels + kAxes));
  ParallelFor(0, input.size(0) * points, grain, [&](int64_t begin, int64_t end) {
    for (int64_t point = begin; point < end; ++point) {
      const Corners<T> corners = CornersAround(grid.data<T>() + point * kAxes, input, sampling);
      const int64_t image = point / points;
      const T* const in = input.data<T>() + image * input.stride(0);
      T* const out = result.data<T>() + image * channels * points + point % points;
      for (int64_t channel = 0; channel < channels; ++channel) {
        T sum = 0;
        for (int64_t i = 0; i < corners.count; ++i) {
          sum += in[channel * channel_stride + corners.offsets[i]] * corners.weights[i];
        }
        out[channel * points] = sum;
      }
    }
  });
}

}  // namespace

Tensor GridSampler3d(const Tensor& input, const Tensor& grid, int64_t interpolation_mode,
                     int64_t padding_mode, bool align_corners) {
  CheckDType(input.dtype(), kFloats);
  Require(input.rank() == 5 && grid.rank() == 5 && grid.dtype() == input.dtype() &&
              grid.size(0) == input.size(0) && grid.size(4) == kAxes,
          "expected an input [n, c, d, h, w] and a grid [n, d, h, w, 3] of one dtype, got ", input,
          " and ", grid);
  Require(input.size(2) > 0 && input.size(3) > 0 && input.size(4) > 0, "cannot sample the empty ",
          input);
  Require(interpolation_mode == 0 || interpolation_mode == 1,
          "expected the interpolation mode 0 (linear) or 1 (nearest), got ", interpolation_mode);
  Require(padding_mode >= 0 && padding_mode <= 2,
          "expected the padding mode 0 (zeros), 1 (border) or 2 (reflection), got ", padding_mode);
  const DType type = ComputeType(input.dtype());
  const Tensor result =
      Tensor::Empty(type, {input.size(0), input.size(1), grid.size(1), grid.size(2), grid.size(3)});
  VisitDTypeIn<float, double>(type, [&]<typename T>() {
    Sample<T>(result, Cast(input, type), Contiguous(Cast(grid, type)),
              {interpolation_mode == 1, static_cast<Padding>(padding_mode), align_corners});
  });
  return Cast(result, input.dtype());
}

}  // namespace aoti::shim::cpu
