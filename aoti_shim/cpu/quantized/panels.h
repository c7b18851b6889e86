// Products with a weight that becomes float32 only one cache-sized panel at a time.
#pragma once

#include <cstdint>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/simd/gemm_problem.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {

// float32 adds this many products of a number in [-255, 255] and an int8 without rounding.
inline constexpr int64_t kExactDepth = 512;
static_assert(kExactDepth * 255 * 128 <= int64_t{1} << 24);

// Up to this many rows of activations, converting weights in registers beats panels.
inline constexpr int64_t kMaxDotRows = 3;

// A part of a [k, n] weight.
struct Panel {
  int64_t row;
  int64_t rows;
  int64_t col;
  int64_t cols;
};

// Converts a panel into the buffer, which holds rows * cols floats, and says how it lies there.
using PanelReader = FunctionRef<Matrix<const float>(const Panel&, float*)>;

// Adds x[m, k] weight[k, n] to `sums`, which is contiguous float32 or int32. `x` is float32.
// Panels are at most kExactDepth deep, and start at multiples of `width`.
void AddPanelProducts(const Tensor& sums, const Tensor& x, int64_t width, PanelReader read);

// Adds a partial sum. Integers wrap around, as in PyTorch.
inline void AddPartialSum(float part, float& sum) { sum += part; }
inline void AddPartialSum(float part, int32_t& sum) {
  sum = static_cast<int32_t>(static_cast<uint32_t>(sum) +
                             static_cast<uint32_t>(static_cast<int32_t>(part)));
}

// The ParallelFor grain for tasks of so many multiply-adds each.
int64_t ProductGrain(int64_t multiply_adds);

}  // namespace aoti::shim::cpu
