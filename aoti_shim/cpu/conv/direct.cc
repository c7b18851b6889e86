#include "aoti_shim/cpu/conv/direct.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

// Along one axis, the pairs of input and output elements that one weight joins.
// Offsets and steps are in elements.
struct Tap {
  int64_t weight = 0;
  int64_t input = 0;
  int64_t output = 0;
  int64_t input_step = 0;
  int64_t output_step = 0;
  int64_t count = 1;
};

// Position i on one side meets i * stride + shift on the other. The first side
// is the output, or the input when transposed.
std::vector<Tap> TapsAlong(int axis, const Tensor& output, const Tensor& input,
                           const Tensor& weight, const ConvShape& shape) {
  const int dim = axis + 2;
  const int64_t stride = shape.stride[axis];
  const int64_t coarse_size = (shape.transposed ? input : output).size(dim);
  const int64_t fine_size = (shape.transposed ? output : input).size(dim);
  std::vector<Tap> taps;
  for (int64_t k = 0; k < weight.size(dim); ++k) {
    const int64_t shift = k * shape.dilation[axis] - shape.padding[axis];
    const int64_t first = shift < 0 ? CeilDiv(-shift, stride) : 0;
    const int64_t end = std::min(coarse_size, CeilDiv(fine_size - shift, stride));
    if (first >= end) continue;
    const int64_t fine = first * stride + shift;
    taps.push_back({
        .weight = k * weight.stride(dim),
        .input = (shape.transposed ? first : fine) * input.stride(dim),
        .output = (shape.transposed ? fine : first) * output.stride(dim),
        .input_step = (shape.transposed ? 1 : stride) * input.stride(dim),
        .output_step = (shape.transposed ? stride : 1) * output.stride(dim),
        .count = end - first,
    });
  }
  return taps;
}

using Taps = std::array<std::vector<Tap>, 3>;

template <typename T>
void AddScaled(T* output, const T* input, T scale, Tap depth, Tap height, Tap width) {
  for (int64_t d = 0; d < depth.count; ++d) {
    for (int64_t h = 0; h < height.count; ++h) {
      T* to = output + d * depth.output_step + h * height.output_step;
      const T* from = input + d * depth.input_step + h * height.input_step;
      for (int64_t w = 0; w < width.count; ++w) {
        to[w * width.output_step] += scale * from[w * width.input_step];
      }
    }
  }
}

// Adds one input channel's share to one output channel.
template <typename T>
void AddChannel(T* output, const T* input, const T* weight, const Taps& taps) {
  for (const Tap& d : taps[0]) {
    for (const Tap& h : taps[1]) {
      for (const Tap& w : taps[2]) {
        AddScaled(output + d.output + h.output + w.output, input + d.input + h.input + w.input,
                  weight[d.weight + h.weight + w.weight], d, h, w);
      }
    }
  }
}

template <typename T>
void Accumulate(const Tensor& output, const Tensor& input, const Tensor& weight,
                const ConvShape& shape) {
  // Absent leading axes have a single tap that moves nowhere.
  Taps taps = {{{Tap{}}, {Tap{}}, {Tap{}}}};
  const int axes = static_cast<int>(shape.stride.size());
  for (int axis = 0; axis < axes; ++axis) {
    taps[3 - axes + axis] = TapsAlong(axis, output, input, weight, shape);
  }

  const int64_t channels = output.size(1);
  const int64_t group_outputs = channels / shape.groups;
  const int64_t group_inputs = input.size(1) / shape.groups;
  const int64_t planes = output.size(0) * channels;
  const int64_t plane_work = output.numel() / planes * (weight.numel() / channels);
  ParallelFor(0, planes, CeilDiv(kElementGrain, plane_work), [&](int64_t first, int64_t last) {
    for (int64_t plane = first; plane < last; ++plane) {
      const int64_t image = plane / channels;
      const int64_t to = plane % channels;
      for (int64_t i = 0; i < group_inputs; ++i) {
        const int64_t from = to / group_outputs * group_inputs + i;
        const int64_t filter = shape.transposed
                                   ? from * weight.stride(0) + to % group_outputs * weight.stride(1)
                                   : to * weight.stride(0) + i * weight.stride(1);
        AddChannel(output.data<T>() + image * output.stride(0) + to * output.stride(1),
                   input.data<T>() + image * input.stride(0) + from * input.stride(1),
                   weight.data<T>() + filter, taps);
      }
    }
  });
}

}  // namespace

Tensor ConvolveDirectly(DType wide, const Tensor& input, const Tensor& weight, const Tensor& bias,
                        const ConvShape& shape) {
  Tensor output = Tensor::Empty(wide, shape.output_sizes);
  if (bias.defined()) {
    Copy(Transpose(output, 1, -1), bias);
  } else {
    Zero(output);
  }
  const auto accumulate = wide == DType::kFloat64 ? Accumulate<double> : Accumulate<uint64_t>;
  accumulate(output, Contiguous(Cast(input, wide)), Cast(weight, wide), shape);
  return output;
}

}  // namespace aoti::shim::cpu
