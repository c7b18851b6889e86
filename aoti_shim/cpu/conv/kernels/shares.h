// Divides a convolution among threads.
#pragma once

#include <cstdint>

#include "aoti_shim/cpu/conv/kernels/kernels.h"
#include "aoti_shim/threads/index_range.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {

// One thread's part of the output, as a matrix with a row for each pixel or tile.
struct Share {
  IndexRange rows;
  IndexRange panels;  // Of output channels.
  float* workspace;   // Aligned to 64 bytes.
};

// Calls `solve` on shares that cover `rows` by `panels`, in parallel if `multiply_adds` repay that.
// The dimension that `split` names is cut first, and the other once those parts would be too small.
void ForEachShare(int64_t rows, int64_t panels, double multiply_adds, ConvSplit split,
                  int64_t workspace_floats, FunctionRef<void(const Share&)> solve);

}  // namespace aoti::shim::cpu
