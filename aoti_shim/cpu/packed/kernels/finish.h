// Turns a panel's sums into an operator's output, while they are in the cache.
#pragma once

#include <cstdint>

#include "aoti_shim/cpu/packed/kernels/rows.h"
#include "aoti_shim/cpu/post_ops/post_ops.h"

namespace aoti::shim::cpu {

// out = activation((sums * scale * scales + bias) <binary> other) * out_factor + out_zero
//
// Matrices are of float32, bfloat16, float16, uint8 or int8. An `out` of int32 takes integer sums
// as they are. `other` may be `out` itself.
struct Finishing {
  Rows out;
  float scale = 1;
  Rows scales;  // One row, or absent.
  Rows bias;    // The same.
  Binary binary = Binary::kNone;
  Rows other;  // Its elements stand for (element - other_zero) * other_scale.
  float other_scale = 1;
  float other_zero = 0;
  Activation activation;
  float out_factor = 1;
  float out_zero = 0;
};

// The sums for `rows` by `cols` elements of the output, from (row, col).
struct SumBlock {
  uint32_t* sums;  // Aligned rows of TileKernels::panel_cols. They are overwritten.
  bool are_integers;
  int64_t row;
  int64_t rows;
  int64_t col;
  int64_t cols;
};

struct FinishKernels {
  static const FinishKernels& Best();

  void (*finish)(const Finishing& finishing, const SumBlock& block);
};

}  // namespace aoti::shim::cpu
