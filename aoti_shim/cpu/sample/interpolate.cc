#include "aoti_shim/cpu/sample/interpolate.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

bool IsAntialiased(ResizeFilter filter) {
  return filter != ResizeFilter::kLinear && filter != ResizeFilter::kCubic;
}

// The distance beyond which a filter is zero.
int Radius(ResizeFilter filter) {
  if (filter == ResizeFilter::kAntialiasedLanczos) return 3;
  return filter == ResizeFilter::kCubic || filter == ResizeFilter::kAntialiasedCubic ? 2 : 1;
}

double Sinc(double x) {
  return x == 0 ? 1 : std::sin(std::numbers::pi * x) / (std::numbers::pi * x);
}

// The cubic convolution kernel, whose slope at 1 is `a`.
double Cubic(double x, double a) {
  return x < 1 ? ((a + 2) * x - (a + 3)) * x * x + 1 : (((x - 5) * x + 8) * x - 4) * a;
}

double Weight(ResizeFilter filter, double offset) {
  const double x = std::abs(offset);
  if (x >= Radius(filter)) return 0;
  if (filter == ResizeFilter::kCubic) return Cubic(x, -0.75);
  if (filter == ResizeFilter::kAntialiasedCubic) return Cubic(x, -0.5);
  if (filter == ResizeFilter::kAntialiasedLanczos) return Sinc(x) * Sinc(x / Radius(filter));
  return 1 - x;
}

struct Axis {
  int64_t from;
  int64_t to;
  bool align_corners;
  std::optional<double> scale;
};

// The distance between outputs, in input elements.
template <typename T>
T Pitch(const Axis& axis) {
  if (axis.align_corners) {
    return axis.to > 1 ? static_cast<T>(axis.from - 1) / static_cast<T>(axis.to - 1) : 0;
  }
  const double scale = axis.scale.value_or(0);
  return scale > 0 ? static_cast<T>(1 / scale)
                   : static_cast<T>(axis.from) / static_cast<T>(axis.to);
}

// A sparse matrix: output i blends the taps from starts[i] up to starts[i + 1].
template <typename T>
struct Blend {
  struct Tap {
    int64_t index;
    T weight;
  };

  std::vector<Tap> taps;
  std::vector<size_t> starts = {0};
};

// Coordinates are rounded to T where PyTorch rounds them, which shows in large images.
template <typename T>
void AddPlainTaps(ResizeFilter filter, const Axis& axis, T position, Blend<T>& blend) {
  const T pitch = Pitch<T>(axis);
  T source = axis.align_corners ? pitch * position : pitch * (position + T{0.5}) - T{0.5};
  if (filter == ResizeFilter::kLinear) source = std::max(source, T{0});
  const T below = std::min(std::floor(source), static_cast<T>(axis.from - 1));
  const T fraction = std::min(source - below, T{1});
  for (int i = 1 - Radius(filter); i <= Radius(filter); ++i) {
    const int64_t index = std::clamp<int64_t>(static_cast<int64_t>(below) + i, 0, axis.from - 1);
    // Taps beyond an edge join the one on it.
    if (i == 1 - Radius(filter) || blend.taps.back().index != index)
      blend.taps.push_back({index, 0});
    blend.taps.back().weight += static_cast<T>(Weight(filter, static_cast<double>(fraction) - i));
  }
}

template <typename T>
void AddAntialiasedTaps(ResizeFilter filter, const Axis& axis, T position, Blend<T>& blend) {
  const T pitch = Pitch<T>(axis);
  const T stretch = std::max(pitch, T{1});
  const T reach = static_cast<T>(Radius(filter)) * stretch;
  const T center = pitch * (position + T{0.5});
  const auto nearest = [&](T x) {
    return static_cast<int64_t>(std::clamp(x + 0.5, 0.0, static_cast<double>(axis.from)));
  };
  T total = 0;
  for (int64_t i = nearest(center - reach), end = nearest(center + reach); i < end; ++i) {
    const auto weight =
        static_cast<T>(Weight(filter, (static_cast<T>(i) - center + 0.5) * (1 / stretch)));
    blend.taps.push_back({i, weight});
    total += weight;
  }
  if (total == 0) return;
  for (size_t i = blend.starts.back(); i < blend.taps.size(); ++i) blend.taps[i].weight /= total;
}

// PyTorch resizes bytes with 16-bit fixed-point weights. Doubles repeat that arithmetic exactly.
template <typename T>
void RoundToFixedPoint(Blend<T>& blend) {
  T largest = 0;
  for (const auto& tap : blend.taps) largest = std::max(largest, tap.weight);
  T one = 1;
  while (one < T{0x1p22} && std::round(largest * one * 2) <= INT16_MAX) one *= 2;
  for (auto& tap : blend.taps) tap.weight = std::round(tap.weight * one) / one;
}

template <typename T>
Blend<T> MakeBlend(ResizeFilter filter, const Axis& axis, bool bytes) {
  Require(Pitch<double>(axis) < 0x1p40, "the scale ", axis.scale.value_or(0), " is too small");
  Blend<T> blend;
  blend.starts.reserve(axis.to + 1);
  const auto add_taps = IsAntialiased(filter) ? AddAntialiasedTaps<T> : AddPlainTaps<T>;
  for (int64_t i = 0; i < axis.to; ++i) {
    add_taps(filter, axis, static_cast<T>(i), blend);
    blend.starts.push_back(blend.taps.size());
  }
  if (bytes) RoundToFixedPoint(blend);
  return blend;
}

// Blends in[lines, axis.from, inner] into out[lines, axis.to, inner].
template <typename T>
void BlendLines(const Blend<T>& blend, const Axis& axis, int64_t lines, int64_t inner, const T* in,
                T* out) {
  const int64_t cost = inner * (std::ssize(blend.taps) / axis.to + 1);
  ParallelFor(0, lines * axis.to, CeilDiv(kElementGrain, cost), [&](int64_t begin, int64_t end) {
    const T* line = in + begin / axis.to * axis.from * inner;
    int64_t position = begin % axis.to;
    for (T* sums = out + begin * inner; sums != out + end * inner; sums += inner) {
      const auto* const first = blend.taps.data() + blend.starts[position];
      const auto* const last = blend.taps.data() + blend.starts[position + 1];
      constexpr int64_t kLeastVectorized = 8;
      if (inner < kLeastVectorized) {
        for (int64_t i = 0; i < inner; ++i) {
          T sum = 0;
          for (auto tap = first; tap != last; ++tap)
            sum += tap->weight * line[tap->index * inner + i];
          sums[i] = sum;
        }
      } else {
        std::fill_n(sums, inner, T{0});
        for (auto tap = first; tap != last; ++tap) {
          const T* const values = line + tap->index * inner;
          const T weight = tap->weight;
#pragma omp simd
          for (int64_t i = 0; i < inner; ++i) sums[i] += weight * values[i];
        }
      }
      if (++position == axis.to) {
        position = 0;
        line += axis.from * inner;
      }
    }
  });
}

// Resizes one dimension of a tensor that is dense in `format`.
template <typename T>
Tensor ResizeAxis(ResizeFilter filter, const Tensor& self, int64_t dim, const Axis& axis,
                  MemoryFormat format, bool bytes) {
  Dims sizes = self.sizes();
  sizes[dim] = axis.to;
  Tensor result = Tensor::Empty(self.dtype(), sizes, format);
  const int64_t count = result.numel();
  if (count == 0) return result;
  const int64_t inner = result.stride(dim);
  T* const out = result.data<T>();
  BlendLines(MakeBlend<T>(filter, axis, bytes), axis, count / (axis.to * inner), inner,
             self.data<T>(), out);
  if (bytes) {
    std::transform(out, out + count, out, [](T x) {
      return static_cast<uint8_t>(std::clamp(x + T{0.5}, T{0}, T{UINT8_MAX}));
    });
  }
  return result;
}

}  // namespace

Tensor Interpolate(ResizeFilter filter, const Tensor& self, IntSpan output_size, bool align_corners,
                   Span<std::optional<double>> scales) {
  CheckDType(self.dtype(), scales.size() == 2 ? kFloats | DTypeSet{DType::kUInt8} : kFloats);
  const int64_t axes = std::ssize(scales);
  Require(self.rank() == axes + 2 && output_size.size() == scales.size(),
          "expected an input of rank ", axes + 2, " and ", axes, " output sizes, got ", self,
          " and ", output_size);
  const bool bytes = self.dtype() == DType::kUInt8;
  const DType type = bytes ? DType::kFloat64 : ComputeType(self.dtype());
  const MemoryFormat format = self.suggest_memory_format();
  Tensor image = Contiguous(Cast(self, type), format);
  for (int64_t i = axes - 1; i >= 0; --i) {
    const Axis axis = {self.size(i + 2), output_size[i], align_corners, scales[i]};
    Require(axis.from > 0 && axis.to > 0, "cannot resize ", self, " to ", output_size,
            ": sizes must be positive");
    if (axis.from == axis.to && (bytes || filter != ResizeFilter::kCubic)) continue;
    image = VisitDTypeIn<float, double>(type, [&]<typename T>() {
      return ResizeAxis<T>(filter, image, i + 2, axis, format, bytes);
    });
  }
  return image.data() == self.data() ? Clone(image, format) : Cast(image, self.dtype());
}

}  // namespace aoti::shim::cpu
