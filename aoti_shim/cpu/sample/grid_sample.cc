#include "aoti_shim/cpu/sample/grid_sample.h"

#include <algorithm>
#include <cmath>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

constexpr int64_t kMaxAxes = 3;
constexpr int64_t kMaxCorners = 16;

enum class Interpolation : uint8_t { kLinear, kNearest, kCubic };
enum class Padding : uint8_t { kZeros, kBorder, kReflection };

struct Sampling {
  int64_t axes;
  Interpolation interpolation;
  Padding padding;
  bool align_corners;
};

// A value, and its derivative by the grid's coordinate.
template <typename T>
struct Sloped {
  T value;
  T slope;
};

// Folds `x` into [low, low + span], as two facing mirrors would.
template <typename T>
Sloped<T> Reflect(Sloped<T> x, T low, T span) {
  if (span == 0) return {0, 0};
  const T distance = std::abs(x.value - low);
  const T slope = x.value < low ? -x.slope : x.slope;
  if (distance < span) return {distance + low, slope};
  const T rest = std::fmod(distance, span);
  if (std::fmod(std::floor(distance / span), T{2}) == 0) return {rest + low, slope};
  return {span - rest + low, -slope};
}

// Brings a fractional index into an axis of `size` elements, unless zeros lie outside.
template <typename T>
Sloped<T> Confine(Sloped<T> x, T size, const Sampling& sampling) {
  if (sampling.padding == Padding::kZeros) return x;
  if (sampling.padding == Padding::kReflection) {
    x = sampling.align_corners ? Reflect(x, T{0}, size - 1) : Reflect(x, T{-0.5}, size);
  }
  if (x.value <= 0) return {0, 0};
  return x.value < size - 1 ? x : Sloped<T>{size - 1, 0};  // As in PyTorch, NaN goes last.
}

// The cubic convolution kernel at a distance of up to 2.
template <typename T>
Sloped<T> Cubic(T x) {
  constexpr T kA = -0.75;
  if (x <= 1) return {((kA + 2) * x - (kA + 3)) * x * x + 1, (3 * (kA + 2) * x - 2 * (kA + 3)) * x};
  return {(((x - 5) * x + 8) * x - 4) * kA, ((3 * x - 10) * x + 8) * kA};
}

// The elements along one axis that a coordinate blends, less those that are out of bounds.
template <typename T>
struct Taps {
  Taps(T coordinate, int64_t length, const Sampling& sampling) {
    const auto size = static_cast<T>(length);
    const auto add = [&](T index, T weight, T slope) {
      if (!(index >= 0 && index < size)) return;
      indices[count] = std::min(static_cast<int64_t>(index), length - 1);
      weights[count++] = {weight, slope};
    };
    Sloped<T> x = sampling.align_corners
                      ? Sloped<T>{(coordinate + 1) / 2 * (size - 1), (size - 1) / 2}
                      : Sloped<T>{((coordinate + 1) * size - 1) / 2, size / 2};
    if (sampling.interpolation != Interpolation::kCubic) x = Confine(x, size, sampling);
    if (sampling.interpolation == Interpolation::kNearest) {
      add(std::nearbyint(x.value), 1, 0);
      return;
    }
    const T below = std::floor(x.value);
    if (sampling.interpolation == Interpolation::kLinear) {
      add(below, below + 1 - x.value, -x.slope);
      add(below + 1, x.value - below, x.slope);
      return;
    }
    for (int i = -1; i <= 2; ++i) {
      const Sloped<T> weight = Cubic(std::abs(x.value - below - static_cast<T>(i)));
      add(Confine<T>({below + static_cast<T>(i), 0}, size, sampling).value, weight.value,
          (i <= 0 ? weight.slope : -weight.slope) * x.slope);
    }
  }

  std::array<int64_t, 4> indices;
  std::array<Sloped<T>, 4> weights;
  int64_t count = 0;
};

// The elements of a contiguous plane that one point blends.
template <typename T, bool kWithSlopes>
struct Corners {
  Corners(const T* point, IntSpan sizes, const Sampling& sampling) {
    offsets[0] = 0;
    weights[0] = 1;
    slopes[0].fill(1);
    int64_t stride = 1;
    for (int64_t axis = 0; axis < sampling.axes; ++axis) {
      const int64_t size = sizes[sizes.size() - 1 - axis];
      const Taps<T> taps(point[axis], size, sampling);
      // The first tap's corners take the place of the old ones, so they come last.
      for (int64_t tap = taps.count - 1; tap >= 0; --tap) {
        const auto [weight, slope] = taps.weights[tap];
        for (int64_t from = 0, to = tap * count; from < count; ++from, ++to) {
          offsets[to] = offsets[from] + taps.indices[tap] * stride;
          weights[to] = weights[from] * weight;
          for (int64_t k = 0; kWithSlopes && k < kMaxAxes; ++k) {
            slopes[to][k] = slopes[from][k] * (k == axis ? slope : weight);
          }
        }
      }
      count *= taps.count;
      stride *= size;
    }
  }

  std::array<int64_t, kMaxCorners> offsets;
  std::array<T, kMaxCorners> weights;
  std::array<std::array<T, kMaxAxes>, kMaxCorners> slopes;
  int64_t count = 1;
};

int64_t PlaneSize(const Tensor& images) {
  return Product({images.sizes().data() + 2, images.sizes().size() - 2});
}

// In these two, every tensor is contiguous.
template <typename T>
void Sample(const Tensor& result, const Tensor& input, const Tensor& grid,
            const Sampling& sampling) {
  const int64_t channels = input.size(1);
  const int64_t plane = PlaneSize(input);
  const int64_t points = PlaneSize(result);
  const int64_t grain = CeilDiv(kElementGrain, 8 * (channels + kMaxAxes));
  ParallelFor(0, input.size(0) * points, grain, [&](int64_t begin, int64_t end) {
    for (int64_t point = begin; point < end; ++point) {
      const Corners<T, false> corners(grid.data<T>() + point * sampling.axes, input.sizes(),
                                      sampling);
      const int64_t image = point / points;
      const T* in = input.data<T>() + image * channels * plane;
      T* const out = result.data<T>() + image * channels * points + point % points;
      for (int64_t channel = 0; channel < channels; ++channel, in += plane) {
        T sum = 0;
        for (int64_t i = 0; i < corners.count; ++i)
          sum += in[corners.offsets[i]] * corners.weights[i];
        out[channel * points] = sum;
      }
    }
  });
}

template <typename T>
void SampleBackward(const std::array<Tensor, 2>& results, const Tensor& grad, const Tensor& input,
                    const Tensor& grid, const Sampling& sampling) {
  const int64_t channels = input.size(1);
  const int64_t plane = PlaneSize(input);
  const int64_t points = PlaneSize(grad);
  T* const of_input = results[0].defined() ? results[0].data<T>() : nullptr;
  // The points of one image can add to the same element, so they stay on one thread.
  ParallelFor(0, input.size(0), 1, [&](int64_t first, int64_t last) {
    for (int64_t point = first * points; point < last * points; ++point) {
      const Corners<T, true> corners(grid.data<T>() + point * sampling.axes, input.sizes(),
                                     sampling);
      const int64_t image = point / points;
      const T* const incoming = grad.data<T>() + image * channels * points + point % points;
      std::array<T, kMaxCorners> pulls{};
      for (int64_t channel = 0; channel < channels; ++channel) {
        const int64_t start = (image * channels + channel) * plane;
        const T g = incoming[channel * points];
        for (int64_t i = 0; i < corners.count; ++i) {
          pulls[i] += input.data<T>()[start + corners.offsets[i]] * g;
          if (of_input != nullptr) of_input[start + corners.offsets[i]] += corners.weights[i] * g;
        }
      }
      for (int64_t axis = 0; axis < sampling.axes; ++axis) {
        T sum = 0;
        for (int64_t i = 0; i < corners.count; ++i) sum += pulls[i] * corners.slopes[i][axis];
        results[1].data<T>()[point * sampling.axes + axis] = sum;
      }
    }
  });
}

Sampling CheckSampling(int64_t axes, const Tensor& input, const Tensor& grid,
                       int64_t interpolation_mode, int64_t padding_mode, bool align_corners) {
  CheckDType(input.dtype(), kFloats);
  Require(input.rank() == axes + 2 && grid.rank() == axes + 2 && grid.dtype() == input.dtype() &&
              grid.size(0) == input.size(0) && grid.size(-1) == axes,
          "expected an input [n, c, ...] and a grid [n, ..., ", axes, "] of one dtype and of rank ",
          axes + 2, ", got ", input, " and ", grid);
  Require(PlaneSize(input) > 0, "cannot sample the empty ", input);
  Require(interpolation_mode >= 0 && interpolation_mode <= (axes == 2 ? 2 : 1),
          "expected the interpolation mode 0 (linear), 1 (nearest) or, for images, 2 (cubic), got ",
          interpolation_mode);
  Require(padding_mode >= 0 && padding_mode <= 2,
          "expected the padding mode 0 (zeros), 1 (border) or 2 (reflection), got ", padding_mode);
  return {axes, static_cast<Interpolation>(interpolation_mode), static_cast<Padding>(padding_mode),
          align_corners};
}

Dims ResultSizes(const Tensor& input, const Tensor& grid) {
  Dims sizes = grid.sizes();
  sizes.erase(sizes.size() - 1);
  sizes.insert(1, input.size(1));
  return sizes;
}

Tensor Prepared(const Tensor& tensor) {
  return Contiguous(Cast(tensor, ComputeType(tensor.dtype())));
}

}  // namespace

Tensor GridSample(int64_t axes, const Tensor& input, const Tensor& grid, int64_t interpolation_mode,
                  int64_t padding_mode, bool align_corners) {
  const Sampling sampling =
      CheckSampling(axes, input, grid, interpolation_mode, padding_mode, align_corners);
  const Tensor result = Tensor::Empty(ComputeType(input.dtype()), ResultSizes(input, grid));
  VisitDTypeIn<float, double>(result.dtype(), [&]<typename T>() {
    Sample<T>(result, Prepared(input), Prepared(grid), sampling);
  });
  return Cast(result, input.dtype());
}

std::array<Tensor, 2> GridSampleBackward(int64_t axes, const Tensor& grad, const Tensor& input,
                                         const Tensor& grid, int64_t interpolation_mode,
                                         int64_t padding_mode, bool align_corners,
                                         std::array<bool, 2> wanted) {
  const Sampling sampling =
      CheckSampling(axes, input, grid, interpolation_mode, padding_mode, align_corners);
  CheckGradient(grad, input.dtype(), ResultSizes(input, grid));
  const DType type = ComputeType(input.dtype());
  const std::array results = {wanted[0] ? Zeros(type, input.sizes()) : Tensor(),
                              Tensor::Empty(type, grid.sizes())};
  VisitDTypeIn<float, double>(type, [&]<typename T>() {
    SampleBackward<T>(results, Prepared(grad), Prepared(input), Prepared(grid), sampling);
  });
  return {wanted[0] ? Cast(results[0], input.dtype()) : Tensor(), Cast(results[1], input.dtype())};
}

}  // namespace aoti::shim::cpu
