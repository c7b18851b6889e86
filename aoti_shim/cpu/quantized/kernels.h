// The vectorised loops over quantized weights. All run on the calling thread.
#pragma once

#include <cstdint>

#include "aoti_shim/cpu/simd/gemm_problem.h"

namespace aoti::shim::cpu {

// Converts `rows` by `cols` elements. Both matrices have unit column stride.
void WidenInt8(Matrix<const int8_t> from, int64_t rows, int64_t cols, Matrix<float> to);

inline constexpr int64_t kInt8Dots = 4;

// Writes the dot products of `x` with the first `count` rows of `weight`, which has
// unit column stride. `sums` has room for kInt8Dots, which `count` does not exceed.
void DotInt8(const float* x, Matrix<const int8_t> weight, int64_t count, int64_t depth,
             float* sums);

// A `depth` by `width` matrix of 4-bit numbers q, which stand for q * scale + offset. Each row
// is width / 2 bytes, whose low halves are its first columns and whose high halves are the rest.
struct Int4Block {
  const uint8_t* bytes;
  const float* factors;  // For each group of rows, `width` scales and then `width` offsets.
  int64_t width;         // A multiple of 16.
  int64_t depth;         // Even, as is `group_size`.
  int64_t group_size;
};

// Writes `count` rows, from row `first`, contiguously.
void WidenInt4(const Int4Block& block, int64_t first, int64_t count, float* to);

// Writes the product of the row `x` and `block`. `x_sums` holds the sum of each group of `x`.
void DotInt4(const float* x, const float* x_sums, const Int4Block& block, float* to);

}  // namespace aoti::shim::cpu
