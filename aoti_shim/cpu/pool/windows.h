// Which input elements each output of a pooling covers. The kinds of pooling differ in this alone.
#pragma once

#include <cstdint>
#include <vector>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// The positions first, first + step, ... below `end`, all inside the input.
struct Window {
  int64_t first = 0;
  int64_t end = 1;
  int64_t weight = 1;  // This axis's factor of the divisor of an average.
};

// The windows along one axis. By default, those of an axis of size 1.
struct AxisWindows {
  const Window& At(int64_t plane, int64_t position) const {
    return windows[per_plane ? plane * size + position : position];
  }

  int64_t size = 1;  // Of the output.
  int64_t step = 1;
  bool per_plane = false;  // Whether each channel of each image has its own windows.
  std::vector<Window> windows = {Window{}};
};

// One entry for each pooled axis. Those are the input's last two or three.
using Windows = std::vector<AxisWindows>;

// Each list holds one number, or one for each axis. No `stride` means `kernel_size`.
struct Sliding {
  IntSpan kernel_size;
  IntSpan stride;
  IntSpan padding;
  IntSpan dilation;
  bool ceil_mode = false;
  bool count_padding = false;
};

// Throws unless `self` is channels of `axes` dimensions, perhaps in a batch.
void CheckPoolInput(const Tensor& self, int64_t axes);

// These check `self` and their arguments.
Windows SlidingWindows(const Tensor& self, int64_t axes, const Sliding& sliding);
Windows AdaptiveWindows(const Tensor& self, int64_t axes, IntSpan output_size);
Windows FractionalWindows(const Tensor& self, int64_t axes, IntSpan kernel_size,
                          IntSpan output_size, const Tensor& random_samples);

// The layouts of results. Most operators keep a batch of images channels-last, and nothing else.
MemoryFormat ImageFormat(const Tensor& self, int64_t axes);
// Max pooling keeps volumes channels-last too, even one without a batch.
MemoryFormat MaxPoolFormat(const Tensor& self, int64_t axes);

}  // namespace aoti::shim::cpu
