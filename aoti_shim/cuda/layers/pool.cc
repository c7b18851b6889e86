#include "aoti_shim/cuda/layers/pool.h"

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pool/windows.h"
#include "aoti_shim/cuda/client.h"

namespace aoti::shim::cuda {
namespace {

// Without `sliding`, the windows are adaptive. Positions are found if `takes_maxima`.
std::array<Tensor, 2> Pool(const Tensor& self, const cpu::Windows& windows,
                           const cpu::Sliding* sliding, MemoryFormat format, bool takes_maxima,
                           int64_t divisor = 0) {
  cpu::CheckDType(self.dtype(), cpu::kFloats);
  const DeviceGuard guard(CommonDevice({&self}));
  const int64_t axes = std::ssize(windows);
  const bool batched = self.rank() == axes + 2;
  const Tensor input = batched ? self : Unsqueeze(self, 0);
  PoolJob job = {.dtype = self.dtype(),
                 .images = input.size(0),
                 .channels = input.size(1),
                 .count_padding = sliding != nullptr && sliding->count_padding,
                 .divisor = divisor};
  Dims sizes = input.sizes();
  for (int64_t i = 0; i < axes; ++i) {
    PoolAxis& axis = job.axes[3 - axes + i] = {input.size(i + 2), sizes[i + 2] = windows[i].size};
    if (sliding == nullptr) continue;
    const auto own = [i](IntSpan values) { return values[values.size() == 1 ? 0 : i]; };
    axis.kernel = own(sliding->kernel_size);
    axis.stride = sliding->stride.empty() ? axis.kernel : own(sliding->stride);
    axis.padding = own(sliding->padding);
    axis.dilation = own(sliding->dilation);
  }
  const Tensor output = Tensor::Empty(self.dtype(), sizes, format, self.device());
  const Tensor positions = takes_maxima ? EmptyLike(output, DType::kInt64) : output;
  const auto as_volume = [axes](const Tensor& x) { return axes == 2 ? Unsqueeze(x, 2) : x; };
  std::copy_n(as_volume(input).strides().begin(), 5, job.input_strides.begin());
  std::copy_n(as_volume(output).strides().begin(), 5, job.output_strides.begin());
  job.input = input.data<std::byte>();
  job.output = output.data<std::byte>();
  job.positions = takes_maxima ? positions.data<int64_t>() : nullptr;
  if (output.numel() > 0) guard.library().Enqueue(job);
  if (batched) return {output, positions};
  return {Squeeze(output, 0), Squeeze(positions, 0)};
}

}  // namespace

Tensor AvgPool(int64_t axes, const Tensor& self, IntSpan kernel_size, IntSpan stride,
               IntSpan padding, bool ceil_mode, bool count_include_pad,
               std::optional<int64_t> divisor_override) {
  cpu::Require(divisor_override != 0, "divisor_override must not be 0");
  const Dims dilation = {1};
  const cpu::Sliding sliding = {kernel_size, stride,    padding,
                                dilation,    ceil_mode, count_include_pad};
  return Pool(self, cpu::SlidingWindows(self, axes, sliding), &sliding,
              cpu::ImageFormat(self, axes), false, divisor_override.value_or(0))[0];
}

Tensor AdaptiveAvgPool(int64_t axes, const Tensor& self, IntSpan output_size) {
  return Pool(self, cpu::AdaptiveWindows(self, axes, output_size), nullptr,
              cpu::ImageFormat(self, axes), false)[0];
}

std::array<Tensor, 2> MaxPool(int64_t axes, const Tensor& self, IntSpan kernel_size, IntSpan stride,
                              IntSpan padding, IntSpan dilation, bool ceil_mode) {
  const cpu::Sliding sliding = {kernel_size, stride, padding, dilation, ceil_mode};
  const cpu::Windows windows = cpu::SlidingWindows(self, axes, sliding);
  return Pool(self, windows, &sliding, cpu::MaxPoolFormat(self, axes), true);
}

std::array<Tensor, 2> AdaptiveMaxPool(int64_t axes, const Tensor& self, IntSpan output_size) {
  return Pool(self, cpu::AdaptiveWindows(self, axes, output_size), nullptr,
              cpu::ImageFormat(self, axes), true);
}

}  // namespace aoti::shim::cuda
