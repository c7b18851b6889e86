// Threaded matrix products on raw pointers and strides.
#pragma once

#include <cstdint>

#include "aoti_shim/cpu/gemm/float_product.h"
#include "aoti_shim/cpu/simd/gemm_problem.h"

namespace aoti::shim::cpu {

// `count` problems of one shape, whose matrices lie these many elements apart.
struct GemmBatch {
  int64_t count = 1;
  int64_t a_stride = 0;
  int64_t b_stride = 0;
  int64_t c_stride = 0;
  int64_t addend_stride = 0;
};

// Defined for float, which is tuned, and for double, their complex types and
// uint64_t. For float, `c` must be contiguous along its rows or its columns.
template <typename T>
void Gemm(const GemmProblem<T>& first, const GemmBatch& batch = {});

// The same for float, with narrower operands or an epilogue. A batch may have no epilogue.
void Gemm(const FloatProduct& first, const GemmBatch& batch = {});

}  // namespace aoti::shim::cpu
