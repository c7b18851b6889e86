// The LU factorisation with partial pivoting, and what rests on it.
//
// `lu` holds both factors, column-major. `pivots` are int32 row numbers from 1. `info` is
// an int32 for each matrix: 0, or where U has its first zero on the diagonal, from 1.
#pragma once

#include <array>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// lu, pivots, info. As in PyTorch on a CPU, `pivot` must be true.
std::array<Tensor, 3> LuFactorEx(const Tensor& a, bool pivot, bool check_errors);

// P, L and U, whose product is `a`.
std::array<Tensor, 3> Lu(const Tensor& a, bool pivot);
std::array<Tensor, 3> LuUnpack(const Tensor& lu, const Tensor& pivots, bool unpack_data,
                               bool unpack_pivots);

// Solves a * x = b, or x * a = b if not `left`, for the factored matrix or its adjoint.
Tensor LuSolve(const Tensor& lu, const Tensor& pivots, const Tensor& b, bool left, bool adjoint);

// x, lu, pivots, info. `b` may hold a vector for each matrix.
std::array<Tensor, 4> SolveEx(const Tensor& a, const Tensor& b, bool left, bool check_errors);

// inverse, info.
std::array<Tensor, 2> InverseEx(const Tensor& a, bool check_errors);

// determinant, lu, pivots.
std::array<Tensor, 3> Determinant(const Tensor& a);

// The determinant's sign, the logarithm of its magnitude, lu, pivots.
std::array<Tensor, 4> SignedLogDeterminant(const Tensor& a);

}  // namespace aoti::shim::cpu
