#include "aoti_shim/cpu/conv/backward/depthwise_gradients.h"

#include <algorithm>
#include <vector>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/core/weight_home.h"
#include "aoti_shim/cpu/conv/backward/channel_products.h"
#include "aoti_shim/cpu/conv/staging.h"
#include "aoti_shim/cpu/reduce/reduce.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

// A tap of the weight, and the output that it joins to some input.
struct Link {
  int64_t tap;
  int64_t output;
};

// Those of each input along an axis.
std::vector<std::vector<Link>> LinksOf(const ConvAxis& axis) {
  std::vector<std::vector<Link>> links(axis.input);
  for (int64_t output = 0; output < axis.output; ++output) {
    for (int64_t tap = 0; tap < axis.kernel; ++tap) {
      const int64_t input = output * axis.stride + tap * axis.dilation - axis.padding;
      if (input >= 0 && input < axis.input) links[input].push_back({tap, output});
    }
  }
  return links;
}

// Along a row of the gradient and one of the input, the pixels that a tap joins.
PixelPairs PairsOf(const ConvAxis& axis, int64_t tap, int64_t channels, const float* grad,
                   const float* input) {
  const int64_t offset = tap * axis.dilation - axis.padding;
  const int64_t first = CeilDiv(std::max<int64_t>(-offset, 0), axis.stride);
  const int64_t end =
      std::min(axis.output, CeilDiv(std::max<int64_t>(axis.input - offset, 0), axis.stride));
  if (first >= end) return {.count = 0};
  return {grad + first * channels, input + (first * axis.stride + offset) * channels, end - first,
          channels, axis.stride * channels};
}

}  // namespace

bool IsDepthwise(const Tensor& input, const Tensor& weight, const ConvShape& shape) {
  return !shape.transposed && input.rank() <= 4 && input.dtype() != DType::kFloat64 &&
         weight.size(0) == shape.groups && weight.size(1) == 1;
}

Tensor DepthwiseInputGradient(const Tensor& grad, const Tensor& input, const Tensor& weight,
                              const ConvShape& shape) {
  const std::array<ConvAxis, 3> axes = AxesOf(input, weight, shape);
  const ConvAxis& down = axes[1];
  const ConvAxis& across = axes[2];
  const int64_t channels = shape.groups;
  const Tensor grads = ToChannelsLast(grad, DType::kFloat32);
  const Tensor taps = Contiguous(Cast(MoveDim(KeptReadable(weight), 0, -1), DType::kFloat32));
  const Tensor result = Tensor::Empty(DType::kFloat32, MoveDim(input, 1, -1).sizes());
  const auto row_links = LinksOf(down);
  const auto column_links = LinksOf(across);
  const int64_t grain = CeilDiv(kElementGrain, across.input * channels);
  ParallelFor(0, input.size(0) * down.input, grain, [&](int64_t first, int64_t last) {
    std::vector<PixelPairs> terms(down.kernel * across.kernel);
    const float* const weights = taps.data<float>();
    for (int64_t row = first; row < last; ++row) {
      const float* const image =
          grads.data<float>() + row / down.input * down.output * across.output * channels;
      const std::vector<Link>& ys = row_links[row % down.input];
      float* out = result.data<float>() + row * across.input * channels;
      for (const std::vector<Link>& xs : column_links) {
        size_t count = 0;
        for (const Link& y : ys) {
          for (const Link& x : xs) {
            terms[count].a = image + (y.output * across.output + x.output) * channels;
            terms[count++].b = weights + (y.tap * across.kernel + x.tap) * channels;
          }
        }
        SumChannelProducts({terms.data(), count}, channels, nullptr, out);
        out += channels;
      }
    }
  });
  return MoveDim(result, -1, 1);
}

Tensor DepthwiseWeightGradient(const Tensor& grad, const Tensor& input, const Tensor& weight,
                               const ConvShape& shape) {
  const std::array<ConvAxis, 3> axes = AxesOf(input, weight, shape);
  const ConvAxis& down = axes[1];
  const ConvAxis& across = axes[2];
  const int64_t channels = shape.groups;
  const Tensor grads = ToChannelsLast(grad, DType::kFloat32);
  const Tensor images = ToChannelsLast(input, DType::kFloat32);
  // Each part of the rows has sums of its own, so the result is the same on any number of threads.
  const int64_t rows = input.size(0) * down.output;
  const int64_t parts = std::clamp<int64_t>(rows / 4, 1, 32);
  const int64_t taps = down.kernel * across.kernel;
  const Tensor sums = Zeros(DType::kFloat32, {parts, taps, channels});
  ParallelFor(0, parts, CeilDiv(kElementGrain * parts, grad.numel() * taps),
              [&](int64_t first, int64_t last) {
                for (int64_t part = first; part < last; ++part) {
                  for (int64_t row = part * rows / parts; row < (part + 1) * rows / parts; ++row) {
                    for (int64_t tap = 0; tap < taps; ++tap) {
                      const int64_t y = row % down.output * down.stride +
                                        tap / across.kernel * down.dilation - down.padding;
                      if (y < 0 || y >= down.input) continue;
                      const PixelPairs pairs =
                          PairsOf(across, tap % across.kernel, channels,
                                  grads.data<float>() + row * across.output * channels,
                                  images.data<float>() + (row / down.output * down.input + y) *
                                                             across.input * channels);
                      float* const sum = sums.data<float>() + (part * taps + tap) * channels;
                      SumChannelProducts({&pairs, 1}, channels, sum, sum);
                    }
                  }
                }
              });
  return Reshape(Transpose(Sum(sums, Dims{0}, false, std::nullopt), 0, 1), weight.sizes());
}

}  // namespace aoti::shim::cpu
