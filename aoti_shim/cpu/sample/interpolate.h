// Resizing by interpolation, one axis at a time.
#pragma once

#include <aoti/span.h>

#include <cstdint>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// An antialiased filter widens as it shrinks an image, so that every input element counts.
enum class ResizeFilter : uint8_t {
  kNearest,       // The input at an output's left edge.
  kNearestExact,  // The input at its middle.
  kLinear,
  kCubic,
  kAntialiasedLinear,
  kAntialiasedCubic,
  kAntialiasedLanczos,
};

using Scale = std::optional<double>;
using Scales = Span<Scale>;

// Resizes all but the first two dimensions. `scales` has an entry for each; one that is present
// replaces the ratio of the output's size to the input's. Images may be uint8.
Tensor Interpolate(ResizeFilter filter, const Tensor& self, IntSpan output_size, bool align_corners,
                   Scales scales);

// Resizes images as OpenCV's INTER_AREA does.
Tensor InterpolateByArea(const Tensor& self, IntSpan output_size, std::optional<double> scale_h,
                         std::optional<double> scale_w);

// The gradient of the input of Interpolate.
Tensor InterpolateBackward(ResizeFilter filter, const Tensor& grad, IntSpan output_size,
                           IntSpan input_size, bool align_corners, Scales scales);

// The same with a parameter for each scale, as PyTorch's operators have.
template <ResizeFilter kFilter, typename... Each>
Tensor UpsampleBackward(const Tensor& grad, IntSpan output_size, IntSpan input_size,
                        bool align_corners, Each... scales) {
  return InterpolateBackward(kFilter, grad, output_size, input_size, align_corners, {scales...});
}

}  // namespace aoti::shim::cpu
