// Moves between quantized numbers and the real numbers that they stand for.
#pragma once

#include <cstdint>
#include <string_view>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// q stands for (q - zero_point) * scale.
struct Quantization {
  double scale = 1;
  int64_t zero_point = 0;
};

// A contiguous float32 copy of the real numbers.
Tensor Dequantize(const Tensor& self, Quantization quantization);

// Converts contiguous float32 `values`, which it overwrites. Integers round to even,
// and they and float8_e4m3fn saturate.
Tensor Quantize(const Tensor& values, Quantization quantization, DType dtype);

// `channels` contiguous floats, from that many numbers or from one.
Tensor PerChannel(const Tensor& numbers, int64_t channels, std::string_view what);

// The same from exactly that many. It is undefined if `bias` is.
Tensor ChannelBias(const Tensor& bias, int64_t channels);

// values = values * (scale * channel_scales) + bias, along the last dimension of contiguous
// float32 `values`. `bias` may be undefined.
void ScaleChannels(const Tensor& values, float scale, const Tensor& channel_scales,
                   const Tensor& bias);

}  // namespace aoti::shim::cpu
