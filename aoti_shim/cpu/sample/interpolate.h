// Resizing by interpolation, one axis at a time.
#pragma once

#include <aoti/span.h>

#include <cstdint>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// An antialiased filter widens as it shrinks an image, so that every input element counts.
enum class ResizeFilter : uint8_t {
  kLinear,
  kCubic,
  kAntialiasedLinear,
  kAntialiasedCubic,
  kAntialiasedLanczos,
};

// Resizes all but the first two dimensions. `scales` has an entry for each; one that is present
// replaces the ratio of the output's size to the input's. Images may be uint8.
Tensor Interpolate(ResizeFilter filter, const Tensor& self, IntSpan output_size, bool align_corners,
                   Span<std::optional<double>> scales);

}  // namespace aoti::shim::cpu
