#include "aoti_shim/cpu/conv/kernels/patches.h"

#include <algorithm>

#include "aoti_shim/core/geometry.h"
#include "aoti_shim/threads/parallel.h"
#include "base/fail.h"

namespace aoti::shim::cpu {

Patches::Patches(const ConvProblem& problem)
    : problem_(problem), taps_(problem.taps() * problem.group_inputs) {
  if (problem.padding_growth() * problem.input_pixels() * problem.inputs() > 0x1p60) {
    Fail(ErrorCode::kOutOfMemory, "out of memory: the padded input is too large");
  }
  strides_[2] = problem.inputs();
  strides_[1] = strides_[2] * problem.width().padded_input();
  strides_[0] = strides_[1] * problem.height().padded_input();
  ListTaps();
  if (problem.padding_growth() > 1) Pad();
}

void Patches::ListTaps() {
  const auto& [z, y, x] = problem_.axes;
  const int64_t channels = problem_.group_inputs;
  const int64_t tap_step = problem_.weight_is_channels_last ? channels : 1;
  const int64_t channel_step = problem_.weight_is_channels_last ? 1 : problem_.taps();
  for (int64_t tap = 0; tap < problem_.taps(); ++tap) {
    const int64_t offset = tap / x.kernel / y.kernel * z.dilation * strides_[0] +
                           tap / x.kernel % y.kernel * y.dilation * strides_[1] +
                           tap % x.kernel * x.dilation * strides_[2];
    for (int64_t c = 0; c < channels; ++c) taps_[tap * tap_step + c * channel_step] = offset + c;
  }
}

void Patches::Pad() {
  const auto& [z, y, x] = problem_.axes;
  const int64_t lines = problem_.batch * z.padded_input() * y.padded_input();
  const int64_t length = x.input * strides_[2];
  const int64_t margin = x.padding * strides_[2];
  float* const padded = padded_.emplace(lines * strides_[1]).data();
  ParallelFor(0, lines, CeilDiv(kElementGrain, strides_[1]), [&](int64_t begin, int64_t end) {
    for (int64_t line = begin; line < end; ++line) {
      const int64_t plane = line / y.padded_input();
      const int64_t image = plane / z.padded_input();
      const int64_t depth = plane % z.padded_input() - z.padding;
      const int64_t row = line % y.padded_input() - y.padding;
      float* to = padded + line * strides_[1];
      if (depth < 0 || depth >= z.input || row < 0 || row >= y.input) {
        std::fill_n(to, strides_[1], 0.0F);
        continue;
      }
      const float* const from =
          problem_.input + ((image * z.input + depth) * y.input + row) * length;
      to = std::fill_n(to, margin, 0.0F);
      to = std::copy_n(from, length, to);
      std::fill_n(to, margin, 0.0F);
    }
  });
}

void Patches::Locate(IndexRange pixels, int64_t* offsets) const {
  const auto& [z, y, x] = problem_.axes;
  const int64_t step = x.stride * strides_[2];
  int64_t line = pixels.begin / x.output;
  int64_t col = pixels.begin % x.output;
  for (int64_t left = pixels.size(); left > 0; ++line, col = 0) {
    const int64_t plane = line / y.output;
    const int64_t start =
        (plane / z.output * z.padded_input() + plane % z.output * z.stride) * strides_[0] +
        line % y.output * y.stride * strides_[1];
    const int64_t count = std::min(left, x.output - col);
    for (int64_t i = 0; i < count; ++i) *offsets++ = start + (col + i) * step;
    left -= count;
  }
}

}  // namespace aoti::shim::cpu
