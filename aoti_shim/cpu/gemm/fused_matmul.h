// A matrix product that hands its sums to the caller before they leave the cache.
#pragma once

#include <cstdint>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/simd/gemm_problem.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {

// May rewrite `sums`: `rows` by `cols` elements of the result from (row, col), with contiguous
// rows. It sees each element once. Several threads may call it at once, and it must not throw.
using SumsVisitor =
    FunctionRef<void(Matrix<float> sums, int64_t row, int64_t rows, int64_t col, int64_t cols)>;

// out = visit(self + mat1 mat2), for float32, bfloat16 and float16, rounded once at the end.
// `self` may be undefined. `out` must be contiguous.
void FusedAddmmOut(const Tensor& out, const Tensor& self, const Tensor& mat1, const Tensor& mat2,
                   SumsVisitor visit);

}  // namespace aoti::shim::cpu
