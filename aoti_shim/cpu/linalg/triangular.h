// Triangular systems, and the Cholesky factorisation. Batch dimensions broadcast, results
// are column-major, and a zero on the diagonal of a triangle to solve with is an error.
#pragma once

#include <array>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Solves a * x = b, or x * a = b if not `left`.
Tensor SolveTriangular(const Tensor& a, const Tensor& b, bool upper, bool left, bool unitriangular);

// torch.triangular_solve: the solution, and a copy of `a`.
std::array<Tensor, 2> TriangularSolve(const Tensor& b, const Tensor& a, bool upper, bool transpose,
                                      bool unitriangular);

// The factor, and `info`: 0, or the order of the first minor that is not positive definite.
// The rest of a factor that failed is NaN, in case nothing reads `info`.
std::array<Tensor, 2> CholeskyEx(const Tensor& a, bool upper, bool check_errors);

Tensor CholeskySolve(const Tensor& b, const Tensor& factor, bool upper);
Tensor CholeskyInverse(const Tensor& factor, bool upper);

}  // namespace aoti::shim::cpu
