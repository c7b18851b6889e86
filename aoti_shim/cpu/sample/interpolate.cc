#include "aoti_shim/cpu/sample/interpolate.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <vector>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/sample/blend.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {
namespace {

bool IsNearest(ResizeFilter filter) {
  return filter == ResizeFilter::kNearest || filter == ResizeFilter::kNearestExact;
}

bool IsAntialiased(ResizeFilter filter) {
  return !IsNearest(filter) && filter != ResizeFilter::kLinear && filter != ResizeFilter::kCubic;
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

// Coordinates are rounded to T where PyTorch rounds them, which shows in large images.
template <typename T>
void AddPlainTaps(ResizeFilter filter, const Axis& axis, T position, Blend& blend) {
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
    blend.taps.back().weight += Weight(filter, static_cast<double>(fraction) - i);
  }
}

template <typename T>
void AddAntialiasedTaps(ResizeFilter filter, const Axis& axis, T position, Blend& blend) {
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

// The input element that a nearest filter takes. PyTorch finds it in float32.
int64_t NearestIndex(ResizeFilter filter, const Axis& axis, int64_t position) {
  const double offset = filter == ResizeFilter::kNearestExact ? 0.5 : 0;
  const auto source =
      static_cast<float>((static_cast<double>(position) + offset) * Pitch<float>(axis));
  return static_cast<int64_t>(
      std::min<double>(std::floor(source), static_cast<double>(axis.from - 1)));
}

// Each input counts by the share of the output's width that it covers.
void AddAreaTaps(const Axis& axis, int64_t position, Blend& blend) {
  const auto pitch = Pitch<double>(axis);
  const auto size = static_cast<double>(axis.from);
  const double start = std::min(static_cast<double>(position) * pitch, size - 1);
  const double end = std::min(start + pitch, size);
  for (auto i = static_cast<int64_t>(start); static_cast<double>(i) < end; ++i) {
    const auto left = static_cast<double>(i);
    blend.taps.push_back({i, (std::min(end, left + 1) - std::max(start, left)) / (end - start)});
  }
}

// Where an image grows along either axis, an output covers two inputs at most.
void AddGrowingAreaTaps(const Axis& axis, int64_t position, Blend& blend) {
  const auto pitch = Pitch<double>(axis);
  const double first = std::floor(static_cast<double>(position) * pitch);
  const double beyond = std::max(static_cast<double>(position + 1) - (first + 1) / pitch, 0.0);
  const double share = beyond - std::floor(beyond);
  const auto index = static_cast<int64_t>(std::min(first, static_cast<double>(axis.from - 1)));
  blend.taps.push_back({index, 1 - share});
  blend.taps.push_back({std::min(index + 1, axis.from - 1), share});
}

// PyTorch resizes bytes with 16-bit fixed-point weights. Doubles repeat that arithmetic exactly.
void RoundToFixedPoint(Blend& blend) {
  double largest = 0;
  for (const Blend::Tap& tap : blend.taps) largest = std::max(largest, tap.weight);
  double one = 1;
  while (one < 0x1p22 && std::round(largest * one * 2) <= INT16_MAX) one *= 2;
  for (Blend::Tap& tap : blend.taps) tap.weight = std::round(tap.weight * one) / one;
}

void RoundToBytes(const Tensor& image) {
  auto* const values = image.data<double>();
  std::transform(values, values + image.numel(), values, [](double x) {
    return static_cast<uint8_t>(std::clamp(x + 0.5, 0.0, double{UINT8_MAX}));
  });
}

Blend BlendOf(const Axis& axis, FunctionRef<void(int64_t, Blend&)> add_taps) {
  Blend blend;
  blend.starts.reserve(axis.to + 1);
  for (int64_t i = 0; i < axis.to; ++i) {
    add_taps(i, blend);
    blend.EndOutput();
  }
  return blend;
}

// `type` is that of the arithmetic.
Blend MakeBlend(ResizeFilter filter, const Axis& axis, DType type) {
  return BlendOf(axis, [&](int64_t position, Blend& blend) {
    if (IsNearest(filter)) return blend.taps.push_back({NearestIndex(filter, axis, position), 1});
    VisitDTypeIn<float, double>(type, [&]<typename T>() {
      (IsAntialiased(filter) ? AddAntialiasedTaps<T>
                             : AddPlainTaps<T>)(filter, axis, static_cast<T>(position), blend);
    });
  });
}

std::vector<Axis> AxesOf(IntSpan input_size, IntSpan output_size, bool align_corners,
                         Scales scales) {
  Require(input_size.size() == scales.size() + 2 && output_size.size() == scales.size(),
          "expected an input of rank ", scales.size() + 2, " and ", scales.size(),
          " output sizes, got ", input_size, " and ", output_size);
  std::vector<Axis> axes;
  axes.reserve(scales.size());
  for (size_t i = 0; i < scales.size(); ++i) {
    const Axis& axis =
        axes.emplace_back(input_size[i + 2], output_size[i], align_corners, scales[i]);
    Require(axis.from > 0 && axis.to > 0, "cannot resize ", input_size, " to ", output_size,
            ": sizes must be positive");
    Require(Pitch<double>(axis) < 0x1p40, "the scale ", axis.scale.value_or(0), " is too small");
  }
  return axes;
}

bool ChangesNothing(ResizeFilter filter, const Axis& axis, bool bytes) {
  return axis.from == axis.to && (bytes || filter != ResizeFilter::kCubic);
}

Tensor Finish(const Tensor& image, const Tensor& self, MemoryFormat format) {
  return image.data() == self.data() ? Clone(image, format) : Cast(image, self.dtype());
}

}  // namespace

Tensor Interpolate(ResizeFilter filter, const Tensor& self, IntSpan output_size, bool align_corners,
                   Scales scales) {
  const bool takes_bytes = scales.size() == 2 || IsNearest(filter);
  CheckDType(self.dtype(), takes_bytes ? kFloats | DTypeSet{DType::kUInt8} : kFloats);
  const std::vector<Axis> axes = AxesOf(self.sizes(), output_size, align_corners, scales);
  const bool bytes = self.dtype() == DType::kUInt8;
  const DType type = bytes ? DType::kFloat64 : ComputeType(self.dtype());
  const MemoryFormat format = self.suggest_memory_format();
  Tensor image = Contiguous(Cast(self, type), format);
  for (int64_t i = std::ssize(axes) - 1; i >= 0; --i) {
    if (ChangesNothing(filter, axes[i], bytes)) continue;
    Blend blend = MakeBlend(filter, axes[i], type);
    if (bytes) RoundToFixedPoint(blend);
    image = BlendAxis(image, i + 2, blend, format);
    if (bytes) RoundToBytes(image);
  }
  return Finish(image, self, format);
}

Tensor InterpolateByArea(const Tensor& self, IntSpan output_size, std::optional<double> scale_h,
                         std::optional<double> scale_w) {
  CheckDType(self.dtype(), kFloats | DTypeSet{DType::kUInt8});
  const std::vector<Axis> axes = AxesOf(self.sizes(), output_size, false, {scale_h, scale_w});
  const bool shrinks = Pitch<double>(axes[0]) >= 1 && Pitch<double>(axes[1]) >= 1;
  const bool bytes = self.dtype() == DType::kUInt8;
  const MemoryFormat format = self.suggest_memory_format();
  Tensor image =
      Contiguous(Cast(self, bytes ? DType::kFloat64 : ComputeType(self.dtype())), format);
  for (int64_t i = 1; i >= 0; --i) {
    Blend blend = BlendOf(axes[i], [&](int64_t position, Blend& taps) {
      (shrinks ? AddAreaTaps : AddGrowingAreaTaps)(axes[i], position, taps);
    });
    if (bytes) RoundToFixedPoint(blend);
    image = BlendAxis(image, i + 2, blend, format);
    if (bytes) RoundToBytes(image);
  }
  return Cast(image, self.dtype());
}

Tensor InterpolateBackward(ResizeFilter filter, const Tensor& grad, IntSpan output_size,
                           IntSpan input_size, bool align_corners, Scales scales) {
  CheckDType(grad.dtype(), kFloats);
  const std::vector<Axis> axes = AxesOf(input_size, output_size, align_corners, scales);
  Dims sizes = input_size;
  std::ranges::copy(output_size, sizes.begin() + 2);
  CheckGradient(grad, grad.dtype(), sizes);
  const bool keeps_format = filter == ResizeFilter::kLinear ||
                            filter == ResizeFilter::kAntialiasedLinear ||
                            (IsNearest(filter) && axes.size() == 2);  // As PyTorch's does.
  const MemoryFormat format =
      keeps_format ? grad.suggest_memory_format() : MemoryFormat::kContiguous;
  Tensor image = Contiguous(Cast(grad, ComputeType(grad.dtype())), format);
  for (int64_t i = 0; i < std::ssize(axes); ++i) {
    if (ChangesNothing(filter, axes[i], false)) continue;
    image = BlendAxis(image, i + 2,
                      MakeBlend(filter, axes[i], image.dtype()).Transposed(axes[i].from), format);
  }
  return Finish(image, grad, format);
}

}  // namespace aoti::shim::cpu
