// A float32 convolution on raw pointers.
#pragma once

#include <array>
#include <cstdint>

#include "aoti_shim/cpu/post_ops/activation.h"

namespace aoti::shim::cpu {

// One spatial dimension.
struct ConvAxis {
  int64_t padded_input() const { return input + 2 * padding; }

  int64_t input = 1;
  int64_t output = 1;
  int64_t kernel = 1;
  int64_t stride = 1;
  int64_t dilation = 1;
  int64_t padding = 0;
};

// output = activation(convolution(input, weight) + bias + residual), not transposed and not empty.
//
// Images are dense and channels-last. `bias` and `residual` may be null, and `residual` may be
// `output` itself. Nothing else overlaps `output`.
struct ConvProblem {
  const ConvAxis& height() const { return axes[1]; }
  const ConvAxis& width() const { return axes[2]; }
  int64_t inputs() const { return groups * group_inputs; }
  int64_t outputs() const { return groups * group_outputs; }
  int64_t taps() const { return axes[0].kernel * axes[1].kernel * axes[2].kernel; }
  int64_t output_pixels() const { return batch * axes[0].output * axes[1].output * axes[2].output; }
  int64_t input_pixels() const { return batch * axes[0].input * axes[1].input * axes[2].input; }
  // How many times larger padding makes the input. The padded size itself may overflow.
  double padding_growth() const {
    double growth = 1;
    for (const ConvAxis& axis : axes)
      growth *= static_cast<double>(axis.padded_input()) / axis.input;
    return growth;
  }
  // Whether the first axis is only there to make up the three.
  bool is_planar() const { return axes[0].padded_input() == 1; }

  int64_t batch = 1;
  std::array<ConvAxis, 3> axes;  // A convolution of lower rank uses the last ones.
  int64_t groups = 1;
  int64_t group_inputs = 1;
  int64_t group_outputs = 1;
  // Whether the weight is [outputs, taps, group_inputs] rather than [outputs, group_inputs, taps].
  bool weight_is_channels_last = true;
  Activation activation;

  const float* input = nullptr;
  const float* weight = nullptr;
  const float* bias = nullptr;
  const float* residual = nullptr;
  float* output = nullptr;
};

}  // namespace aoti::shim::cpu
