#pragma once

#include <cstdint>

#include "aoti_shim/cpu/post_ops/post_ops.h"
#include "aoti_shim/cpu/simd/gemm_problem.h"

namespace aoti::shim::cpu {

// values[i] = activation(values[i] <binary> other[i * other_stride]), on the calling thread.
void ApplyToRow(float* values, const float* other, int64_t other_stride, int64_t count,
                Binary binary, Activation activation);

// The same for a block, whose rows of `values` are contiguous.
void ApplyToBlock(Matrix<float> values, Matrix<const float> other, int64_t rows, int64_t cols,
                  Binary binary, Activation activation);

}  // namespace aoti::shim::cpu
