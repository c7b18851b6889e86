#pragma once

#include <array>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Samples input[n, c, ...], which has `axes` further dimensions, 2 or 3, at the points of
// grid[n, ..., (x, y, z)], where -1 and 1 are the input's edges. `interpolation_mode` is 0
// (linear), 1 (nearest) or, for images, 2 (cubic). `padding_mode` says what lies outside: 0
// (zeros), 1 (the border) or 2 (a reflection).
Tensor GridSample(int64_t axes, const Tensor& input, const Tensor& grid, int64_t interpolation_mode,
                  int64_t padding_mode, bool align_corners);

// The gradients of the input, which is undefined unless it is `wanted`, and of the grid.
std::array<Tensor, 2> GridSampleBackward(int64_t axes, const Tensor& grad, const Tensor& input,
                                         const Tensor& grid, int64_t interpolation_mode,
                                         int64_t padding_mode, bool align_corners,
                                         std::array<bool, 2> wanted);

}  // namespace aoti::shim::cpu
