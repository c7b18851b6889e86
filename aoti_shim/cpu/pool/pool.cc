#include "aoti_shim/cpu/pool/pool.h"

#include <algorithm>
#include <utility>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pool/window_reduce.h"
#include "aoti_shim/cpu/pool/windows.h"

namespace aoti::shim::cpu {

Tensor AvgPool(int64_t axes, const Tensor& self, IntSpan kernel_size, IntSpan stride,
               IntSpan padding, bool ceil_mode, bool count_include_pad,
               std::optional<int64_t> divisor_override) {
  CheckDType(self.dtype(), kFloats | DTypeSet{DType::kInt64});
  Require(divisor_override != 0, "divisor_override must not be 0");
  const Windows windows = SlidingWindows(
      self, axes, {kernel_size, stride, padding, Dims{1}, ceil_mode, count_include_pad});
  return AverageOverWindows(self, windows, divisor_override, ImageFormat(self, axes));
}

Tensor AdaptiveAvgPool(int64_t axes, const Tensor& self, IntSpan output_size) {
  CheckDType(self.dtype(), kFloats);
  const Windows windows = AdaptiveWindows(self, axes, output_size);
  return AverageOverWindows(self, windows, std::nullopt, ImageFormat(self, axes));
}

std::array<Tensor, 2> MaxPool(int64_t axes, const Tensor& self, IntSpan kernel_size, IntSpan stride,
                              IntSpan padding, IntSpan dilation, bool ceil_mode) {
  CheckDType(self.dtype(), kReals);
  const Windows windows =
      SlidingWindows(self, axes, {kernel_size, stride, padding, dilation, ceil_mode});
  return MaxOverWindows(self, windows, MaxPoolFormat(self, axes));
}

Tensor MaxPoolOfBytes(const Tensor& self, IntSpan kernel_size, IntSpan stride, IntSpan padding,
                      IntSpan dilation, bool ceil_mode) {
  CheckDType(self.dtype(), {DType::kUInt8});
  const Windows windows =
      SlidingWindows(self, 2, {kernel_size, stride, padding, dilation, ceil_mode});
  const bool interleaved = self.rank() == 4 && self.is_contiguous(MemoryFormat::kChannelsLast);
  return MaxOfBytes(self, windows,
                    interleaved ? MemoryFormat::kChannelsLast : MemoryFormat::kContiguous);
}

std::array<Tensor, 2> AdaptiveMaxPool(int64_t axes, const Tensor& self, IntSpan output_size) {
  CheckDType(self.dtype(), kFloats);
  const Windows windows = AdaptiveWindows(self, axes, output_size);
  return MaxOverWindows(self, windows, ImageFormat(self, axes));
}

std::array<Tensor, 2> FractionalMaxPool(int64_t axes, const Tensor& self, IntSpan kernel_size,
                                        IntSpan output_size, const Tensor& random_samples) {
  const Windows windows = FractionalWindows(self, axes, kernel_size, output_size, random_samples);
  return MaxOverWindows(self, windows, MemoryFormat::kContiguous);
}

Tensor MaxUnpool(int64_t axes, const Tensor& self, const Tensor& indices, IntSpan output_size) {
  CheckPoolInput(self, axes);
  CheckDType(self.dtype(), kFloats);
  Require(indices.dtype() == DType::kInt64 && indices.sizes() == self.sizes(),
          "expected an int64 index for each element of ", self, ", got ", indices);
  Require(std::cmp_equal(output_size.size(), axes), "expected ", axes, " output sizes, got ",
          output_size);
  Dims sizes = self.sizes();
  std::ranges::copy(output_size, sizes.end() - axes);
  const DType type = ComputeType(self.dtype());
  const Tensor result = Zeros(type, sizes, ImageFormat(self, axes));

  const int64_t axis = self.rank() - axes;
  const Tensor planes = Flatten(result, axis, -1);  // A view, in either format.
  const Tensor values = Flatten(Cast(self, type), axis, -1);
  const Tensor positions = Flatten(indices, axis, -1);
  VisitDTypeIn<float, double>(type, [&]<typename T>() {
    const auto scatter = [&](Lane<T> plane, Lane<T> value, Lane<int64_t> position) {
      for (int64_t i = 0; i < value.size; ++i) {
        Require(position[i] >= 0 && position[i] < plane.size, "index ", position[i],
                " is out of range for an output of size ", output_size);
        plane[position[i]] = value[i];
      }
    };
    ForEachLane<T, T, int64_t>(axis, {&planes, &values, &positions}, scatter);
  });
  return Cast(result, self.dtype());
}

Tensor MaxUnpool3d(const Tensor& self, const Tensor& indices, IntSpan output_size, IntSpan stride,
                   IntSpan padding) {
  Require(stride.size() == 3 && padding.size() == 3 && std::ranges::min(stride) > 0,
          "expected 3 positive strides and 3 paddings, got ", stride, " and ", padding);
  return MaxUnpool(3, self, indices, output_size);
}

}  // namespace aoti::shim::cpu
