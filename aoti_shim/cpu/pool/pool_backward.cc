#include "aoti_shim/cpu/pool/pool_backward.h"

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pool/windows.h"
#include "aoti_shim/cpu/sample/blend.h"

namespace aoti::shim::cpu {
namespace {

// Checks all of `grad` but its pooled sizes, and returns those.
IntSpan PooledSizes(int64_t axes, const Tensor& grad, const Tensor& self) {
  CheckDType(self.dtype(), kFloats);
  CheckPoolInput(self, axes);
  Require(grad.dtype() == self.dtype() && grad.rank() == self.rank() &&
              std::equal(self.sizes().begin(), self.sizes().end() - axes, grad.sizes().begin()),
          "the gradient ", grad, " does not suit the input ", self);
  return {grad.sizes().end() - axes, static_cast<size_t>(axes)};
}

Tensor SpreadOverWindows(const Tensor& grad, const Tensor& self, const Windows& windows,
                         std::optional<int64_t> divisor) {
  const int64_t axes = std::ssize(windows);
  const IntSpan pooled = PooledSizes(axes, grad, self);
  const MemoryFormat format = ImageFormat(self, axes);
  Tensor result = Contiguous(Cast(grad, ComputeType(grad.dtype())), format);
  for (int64_t axis = axes - 1; axis >= 0; --axis) {
    Require(windows[axis].size == pooled[axis], "the gradient ", grad,
            " does not suit the windows of ", self);
    Blend blend;
    for (const Window& window : windows[axis].windows) {
      const int64_t share = !divisor ? window.weight : axis == 0 ? *divisor : 1;
      for (int64_t i = window.first; i < window.end; ++i) {
        blend.taps.push_back({i, 1 / static_cast<double>(share)});
      }
      blend.EndOutput();
    }
    const int64_t dim = self.rank() - axes + axis;
    result = BlendAxis(result, dim, blend.Transposed(self.size(dim)), format);
  }
  return Cast(result, self.dtype());
}

Tensor AddAtPositions(int64_t axes, const Tensor& grad, const Tensor& self, const Tensor& indices,
                      MemoryFormat format) {
  PooledSizes(axes, grad, self);
  Require(indices.dtype() == DType::kInt64 && indices.sizes() == grad.sizes(),
          "expected an int64 index for each element of ", grad, ", got ", indices);
  const auto batch = [&](const Tensor& x) { return x.rank() == axes + 1 ? Unsqueeze(x, 0) : x; };
  const DType type = ComputeType(self.dtype());
  const Tensor result = Zeros(type, batch(self).sizes(), format);
  const Tensor planes = Flatten(result, 2, -1);  // A view, in either format.
  const Tensor values = Flatten(batch(Cast(grad, type)), 2, -1);
  const Tensor positions = Flatten(batch(indices), 2, -1);
  Dims strides = planes.strides();
  strides[2] = 0;
  const Tensor starts = planes.AsStrided(values.sizes(), strides, 0);
  // Threads share out the images, or else the channels, and each follows the order of memory.
  const int64_t shared = values.size(0) >= MaxThreads() ? 0 : 1;
  const int64_t grain = CeilDiv(kElementGrain * values.size(shared), values.numel() + 1);
  ParallelFor(0, values.size(shared), grain, [&](int64_t first, int64_t last) {
    const auto part = [&](const Tensor& x) { return Narrow(x, shared, first, last - first); };
    const std::array parts = {part(values), part(positions), part(starts)};
    VisitDTypeIn<float, double>(type, [&]<typename T>() {
      const auto add = [size = planes.size(2), stride = planes.stride(2)](T value, int64_t position,
                                                                          T& start) {
        Require(position >= 0 && position < size, "index ", position, " is out of range for ", size,
                " elements");
        (&start)[position * stride] += value;
      };
      ForEachElement<T, int64_t, T>({&parts[0], &parts[1], &parts[2]}, add, kOnThisThread);
    });
  });
  return Cast(self.rank() == axes + 1 ? Squeeze(result, 0) : result, self.dtype());
}

}  // namespace

Tensor AvgPoolBackward(int64_t axes, const Tensor& grad, const Tensor& self, IntSpan kernel_size,
                       IntSpan stride, IntSpan padding, bool ceil_mode, bool count_include_pad,
                       std::optional<int64_t> divisor_override) {
  Require(divisor_override != 0, "divisor_override must not be 0");
  const Windows windows = SlidingWindows(
      self, axes, {kernel_size, stride, padding, Dims{1}, ceil_mode, count_include_pad});
  return SpreadOverWindows(grad, self, windows, divisor_override);
}

Tensor AdaptiveAvgPoolBackward(int64_t axes, const Tensor& grad, const Tensor& self) {
  return SpreadOverWindows(grad, self, AdaptiveWindows(self, axes, PooledSizes(axes, grad, self)),
                           std::nullopt);
}

Tensor MaxPoolBackward(int64_t axes, const Tensor& grad, const Tensor& self,
                       const Tensor& indices) {
  CheckPoolInput(self, axes);
  return AddAtPositions(axes, grad, self, indices, MaxPoolFormat(self, axes));
}

Tensor AdaptiveMaxPoolBackward(int64_t axes, const Tensor& grad, const Tensor& self,
                               const Tensor& indices) {
  return AddAtPositions(axes, grad, self, indices, ImageFormat(self, axes));
}

Tensor FractionalMaxPoolBackward(int64_t axes, const Tensor& grad, const Tensor& self,
                                 const Tensor& indices) {
  return AddAtPositions(axes, grad, self, indices, MemoryFormat::kContiguous);
}

}  // namespace aoti::shim::cpu
