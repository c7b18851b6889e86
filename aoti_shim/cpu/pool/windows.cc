#include "aoti_shim/cpu/pool/windows.h"

#include <algorithm>
#include <cmath>
#include <string_view>
#include <type_traits>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim::cpu {
namespace {

// One number for each axis. The upper bound keeps products of two from overflowing.
Dims PerAxis(std::string_view name, IntSpan values, int64_t axes, int64_t least) {
  const auto count = static_cast<size_t>(axes);
  const auto in_range = [&](int64_t value) { return value >= least && value <= INT32_MAX; };
  Require((values.size() == 1 || values.size() == count) && std::ranges::all_of(values, in_range),
          "expected ", name, " to hold 1 or ", axes, " numbers of at least ", least, ", got ",
          values);
  return values.size() == 1 ? Dims(count, values[0]) : Dims(values);
}

// Where a fractional window starts. PyTorch rounds every step to the input's type, T.
template <typename T>
int64_t FractionalStart(T sample, int64_t position, int64_t count, int64_t last_start) {
  using Wide = std::conditional_t<std::is_same_v<T, double>, double, float>;
  const auto round = [](auto x) { return static_cast<Wide>(T(static_cast<Wide>(x))); };
  const auto shift = static_cast<Wide>(sample);
  if (position == count - 1) return last_start;
  const Wide pitch = round(round(last_start) / round(count - 1));
  const double start = std::trunc(double{round(round(round(position) + shift) * pitch)}) -
                       std::trunc(double{round(shift * pitch)});
  Require(start >= 0 && start < 0x1p62, "the random sample ", double{shift},
          " puts a window outside the input; expected a number from 0 to 1");
  // Rounding to a 16-bit type can overshoot.
  return std::min(static_cast<int64_t>(start), last_start);
}

}  // namespace

void CheckPoolInput(const Tensor& self, int64_t axes) {
  Require(self.rank() == axes + 1 || self.rank() == axes + 2, "expected an input of rank ",
          axes + 1, " or ", axes + 2, ", got ", self);
  for (int64_t dim = -axes; dim < 0; ++dim) {
    Require(self.size(dim) > 0, "cannot pool the empty dimension ", self.rank() + dim, " of ",
            self);
  }
}

Windows SlidingWindows(const Tensor& self, int64_t axes, const Sliding& sliding) {
  CheckPoolInput(self, axes);
  Require(self.rank() > axes + 1 || self.size(0) > 0, "expected at least one channel, got ", self);
  const Dims kernel = PerAxis("kernel_size", sliding.kernel_size, axes, 1);
  const Dims stride = sliding.stride.empty() ? kernel : PerAxis("stride", sliding.stride, axes, 1);
  const Dims padding = PerAxis("padding", sliding.padding, axes, 0);
  const Dims dilation = PerAxis("dilation", sliding.dilation, axes, 1);
  Windows result(axes);
  for (int64_t axis = 0; axis < axes; ++axis) {
    const int64_t size = self.size(axis - axes);
    const int64_t pad = padding[axis];
    const int64_t span = dilation[axis] * (kernel[axis] - 1) + 1;
    Require(pad <= kernel[axis] / 2, "padding ", sliding.padding, " exceeds half of kernel_size ",
            sliding.kernel_size);
    const int64_t slack = size + 2 * pad - span + (sliding.ceil_mode ? stride[axis] - 1 : 0);
    Require(slack >= 0, "kernel_size ", sliding.kernel_size, " does not fit ", self);

    AxisWindows& along = result[axis];
    along.step = dilation[axis];
    along.size = slack / stride[axis] + 1;
    // No window starts in the padding at the end.
    if (sliding.ceil_mode && (along.size - 1) * stride[axis] >= size + pad) --along.size;
    along.windows.resize(along.size);
    for (int64_t i = 0; i < along.size; ++i) {
      const int64_t start = i * stride[axis] - pad;
      const int64_t first = start < 0 ? start + CeilDiv(-start, along.step) * along.step : start;
      const int64_t end = std::min(start + span, size);
      along.windows[i] = {first, end,
                          sliding.count_padding ? std::min(span, size + pad - start) : end - first};
    }
  }
  return result;
}

Windows AdaptiveWindows(const Tensor& self, int64_t axes, IntSpan output_size) {
  CheckPoolInput(self, axes);
  const Dims counts = PerAxis("output_size", output_size, axes, 0);
  Windows result(axes);
  for (int64_t axis = 0; axis < axes; ++axis) {
    const int64_t size = self.size(axis - axes);
    AxisWindows& along = result[axis];
    along.size = counts[axis];
    along.windows.resize(along.size);
    for (int64_t i = 0; i < along.size; ++i) {
      const int64_t first = i * size / along.size;
      const int64_t end = CeilDiv((i + 1) * size, along.size);
      along.windows[i] = {first, end, end - first};
    }
  }
  return result;
}

Windows FractionalWindows(const Tensor& self, int64_t axes, IntSpan kernel_size,
                          IntSpan output_size, const Tensor& random_samples) {
  CheckPoolInput(self, axes);
  CheckDType(self.dtype(), kFloats);
  const Dims kernel = PerAxis("kernel_size", kernel_size, axes, 1);
  const Dims counts = PerAxis("output_size", output_size, axes, 0);
  const int64_t images = self.rank() == axes + 2 ? self.size(0) : 1;
  const int64_t channels = self.size(-axes - 1);
  Require(random_samples.dtype() == self.dtype() && random_samples.rank() == 3 &&
              random_samples.size(0) >= images && random_samples.size(1) == channels &&
              random_samples.size(2) == axes,
          "expected random samples of ", self.dtype(), "[", images, ", ", channels, ", ", axes,
          "], got ", random_samples);
  Windows result(axes);
  for (int64_t axis = 0; axis < axes; ++axis) {
    const int64_t last_start = self.size(axis - axes) - kernel[axis];
    Require(last_start >= std::max<int64_t>(counts[axis] - 1, 0), "kernel_size ", kernel_size,
            " and output_size ", output_size, " do not fit ", self);
    AxisWindows& along = result[axis];
    along.size = counts[axis];
    along.per_plane = true;
    along.windows.resize(images * channels * along.size);
    // In two dimensions, the width's sample comes first.
    const int64_t column = axes == 2 ? 1 - axis : axis;
    VisitDTypeIn<float, double, Half, BFloat16>(self.dtype(), [&]<typename T>() {
      for (int64_t plane = 0; plane < images * channels; ++plane) {
        const T sample = random_samples.data<T>()[plane / channels * random_samples.stride(0) +
                                                  plane % channels * random_samples.stride(1) +
                                                  column * random_samples.stride(2)];
        for (int64_t i = 0; i < along.size; ++i) {
          const int64_t first = FractionalStart(sample, i, along.size, last_start);
          along.windows[plane * along.size + i] = {first, first + kernel[axis], kernel[axis]};
        }
      }
    });
  }
  return result;
}

MemoryFormat ImageFormat(const Tensor& self, int64_t axes) {
  return axes == 2 ? self.suggest_memory_format() : MemoryFormat::kContiguous;
}

MemoryFormat MaxPoolFormat(const Tensor& self, int64_t axes) {
  if (axes == 2 || self.rank() == 5) return self.suggest_memory_format();
  const Tensor batch = Unsqueeze(self, 0);
  return !batch.is_contiguous() && batch.is_contiguous(MemoryFormat::kChannelsLast3d)
             ? MemoryFormat::kChannelsLast3d
             : MemoryFormat::kContiguous;
}

}  // namespace aoti::shim::cpu
