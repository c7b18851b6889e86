#include "aoti_shim/cpu/quantized/scaling.h"

#include <algorithm>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/quantized/operands.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

template <typename Function>
void Transform(const Tensor& floats, Function function) {
  ParallelFor(0, floats.numel(), kElementGrain, [&](int64_t first, int64_t last) {
    auto* const values = floats.data<float>();
    // The stores cannot alias a local copy.
    const Function apply = function;
#pragma omp simd
    for (int64_t i = first; i < last; ++i) values[i] = apply(values[i]);
  });
}

}  // namespace

Tensor Dequantize(const Tensor& self, Quantization quantization) {
  Tensor values = CopyToFloats(self);
  const auto scale = static_cast<float>(quantization.scale);
  const auto zero_point = static_cast<float>(quantization.zero_point);
  if (scale != 1 || zero_point != 0) {
    Transform(values, [=](float q) { return (q - zero_point) * scale; });
  }
  return values;
}

Tensor Quantize(const Tensor& values, Quantization quantization, DType dtype) {
  const float factor = 1 / static_cast<float>(quantization.scale);
  const auto zero_point = static_cast<float>(quantization.zero_point);
  if (factor != 1 || zero_point != 0) {
    Transform(values, [=](float x) { return x * factor + zero_point; });
  }
  if (kBytes.contains(dtype)) {
    // A sum of this size has no bits for a fraction, so adding it rounds.
    constexpr float kRounder = 0x1.8p23F;
    const float low = dtype == DType::kInt8 ? -128 : 0;
    const float high = low + 255;
    Transform(values, [=](float x) {
      const float rounded = (x + kRounder) - kRounder;
      const float floored = rounded > low ? rounded : low;
      return floored < high ? floored : high;
    });
  } else if (dtype == DType::kFloat8E4M3FN) {
    Transform(values, [](float x) { return std::clamp(x, -448.0F, 448.0F); });
  }
  return Cast(values, dtype);
}

Tensor PerChannel(const Tensor& numbers, int64_t channels, std::string_view what) {
  Require(numbers.numel() == 1 || numbers.numel() == channels, "expected 1 or ", channels, " ",
          what, ", got ", numbers);
  if (numbers.rank() == 1 && numbers.size(0) == channels) return ToFloats(numbers);
  return ToFloats(Expand(Reshape(numbers, {numbers.numel()}), {channels}));
}

Tensor ChannelBias(const Tensor& bias, int64_t channels) {
  if (!bias.defined()) return bias;
  Require(bias.numel() == channels, "expected a bias of ", channels, " elements, got ", bias);
  return PerChannel(bias, channels, "biases");
}

void ScaleChannels(const Tensor& values, float scale, const Tensor& channel_scales,
                   const Tensor& bias) {
  const int64_t channels = values.size(-1);
  const Tensor factors = Dequantize(PerChannel(channel_scales, channels, "scales"), {scale});
  const Tensor offsets =
      bias.defined() ? ChannelBias(bias, channels) : Zeros(DType::kFloat32, {channels});
  ForEachRow(values, [&](int64_t /*row*/, float* to) {
    const float* const factor = factors.data<float>();
    const float* const offset = offsets.data<float>();
#pragma omp simd
    for (int64_t j = 0; j < channels; ++j) to[j] = to[j] * factor[j] + offset[j];
  });
}

}  // namespace aoti::shim::cpu
