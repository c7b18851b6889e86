// The float32 kernels of this processor. Each runs on the calling thread and allocates nothing.
#pragma once

#include <cstdint>

#include "aoti_shim/cpu/gemm/float_product.h"
#include "aoti_shim/cpu/gemm/strip_queue.h"

namespace aoti::shim::cpu {

// Limits on the depth of a packed block.
inline constexpr int64_t kShallowBlock = 64;
inline constexpr int64_t kDeepBlock = 1024;

inline constexpr int64_t kMaxPanelWidth = 48;  // On any instruction set.

// The most rows that `scaled_rows` takes.
inline constexpr int64_t kMaxSkinnyRows = 4;

// Only the first two take an `n` or `k` of 0, and none an `m` of 0.
// A `workspace` holds kGemmWorkspaceFloats, aligned to 64
// bytes.
struct FloatKernels {
  static const FloatKernels& Best();

  const char* instruction_set;
  int64_t lanes;
  int64_t tile_rows;
  int64_t panel_width;
  int64_t block_depth;  // What suits most products.
  int64_t dot_rows;
  int64_t dot_cols;

  // `a` is float32. Both operands are contiguous along k.
  void (*dots)(const FloatProduct& product);
  // `a` is float32. `b` and `c` have unit column stride.
  void (*scaled_rows)(const FloatProduct& product);
  // All is float32, `b` is at most a panel wide and kDeepBlock deep, and `c` has unit column
  // stride. It uses only so much of the workspace as that panel takes.
  void (*one_panel)(const FloatProduct& product, float* workspace);
  // `c` is contiguous along its rows or its columns. Threads that pass one queue share the work.
  void (*blocked)(const FloatProduct& product, int64_t max_depth, float* workspace,
                  StripQueue& queue);
};

}  // namespace aoti::shim::cpu
