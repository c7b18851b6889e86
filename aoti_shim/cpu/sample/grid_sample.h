#pragma once

#include <cstdint>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Samples input[n, c, d, h, w] at the points of grid[n, ..., (x, y, z)], where -1 and 1 are the
// input's edges. `interpolation_mode` is 0 (linear) or 1 (nearest). `padding_mode` says what lies
// outside: 0 (zeros), 1 (the border) or 2 (a reflection).
Tensor GridSampler3d(const Tensor& input, const Tensor& grid, int64_t interpolation_mode,
                     int64_t padding_mode, bool align_corners);

}  // namespace aoti::shim::cpu
