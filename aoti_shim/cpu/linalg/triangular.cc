#include "aoti_shim/cpu/linalg/triangular.h"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/linalg/failures.h"
#include "aoti_shim/cpu/linalg/matrices.h"

namespace aoti::shim::cpu {
namespace {

using matrices::AsColumnMajor;
using matrices::BatchSizes;
using matrices::CheckSquare;
using matrices::CheckSystem;
using matrices::ExpandBatch;
using matrices::ForEachMatrix;
using matrices::Matrix;
using matrices::MatrixAt;
using matrices::MatrixKernels;
using matrices::Triangle;
using matrices::Working;
using matrices::WorkingAdjoint;
using matrices::WorkingIdentity;
using matrices::WorkingTranspose;
using matrices::WorkingTriangle;

// Both are working tensors, and `b` becomes the solution.
void Substitute(const Tensor& a, bool upper, bool unitriangular, const Tensor& b) {
  if (b.numel() == 0) return;
  Triangle triangle = upper ? Triangle::kUnitUpper : Triangle::kUnitLower;
  if (!unitriangular) {
    CheckDiagonal(a);
    triangle = upper ? Triangle::kUpper : Triangle::kLower;
  }
  ForEachMatrix(a, [&]<typename T>(const MatrixKernels<T>& kernels, int64_t index) {
    kernels.SolveTriangular(MatrixAt<T>(a, index), triangle, MatrixAt<T>(b, index));
  });
}

// The working `b` becomes the solution.
void SubstituteCholesky(const Tensor& factor, bool upper, const Tensor& b) {
  const Tensor lower = upper ? WorkingAdjoint(factor) : Working(factor);
  Substitute(lower, /*upper=*/false, /*unitriangular=*/false, b);
  Substitute(WorkingAdjoint(lower), /*upper=*/true, /*unitriangular=*/false, b);
}

}  // namespace

Tensor SolveTriangular(const Tensor& a, const Tensor& b, bool upper, bool left,
                       bool unitriangular) {
  CheckSystem(a, b, left);
  const auto prepare = left ? Working : WorkingTranspose;
  const Tensor x = prepare(ExpandBatch(b, a));
  Substitute(prepare(ExpandBatch(a, b)), upper == left, unitriangular, x);
  return AsColumnMajor(left ? x : Transpose(x, -2, -1), b.dtype());
}

std::array<Tensor, 2> TriangularSolve(const Tensor& b, const Tensor& a, bool upper, bool transpose,
                                      bool unitriangular) {
  CheckSquare(a);
  return {SolveTriangular(transpose ? Transpose(a, -2, -1) : a, b, upper != transpose,
                          /*left=*/true, unitriangular),
          AsColumnMajor(Working(ExpandBatch(a, b)), a.dtype())};
}

std::array<Tensor, 2> CholeskyEx(const Tensor& a, bool upper, bool check_errors) {
  CheckSquare(a);
  const Tensor work = upper ? WorkingAdjoint(a) : Working(a);
  const Tensor info = Tensor::Empty(DType::kInt32, BatchSizes(a));
  ForEachMatrix(work, [&]<typename T>(const MatrixKernels<T>& kernels, int64_t index) {
    const Matrix<T> matrix = MatrixAt<T>(work, index);
    const int32_t minor = kernels.FactorCholesky(matrix);
    info.data<int32_t>()[index] = minor;
    if (minor == 0) return;
    std::fill(&matrix(0, minor - 1), matrix.data + matrix.rows * matrix.columns,
              T{std::numeric_limits<double>::quiet_NaN()});
  });
  if (check_errors) CheckPositiveDefinite(info);
  const Tensor lower = WorkingTriangle(work, a.size(-1), a.size(-1), Triangle::kLower);
  return {AsColumnMajor(upper ? WorkingAdjoint(lower) : lower, a.dtype()), info};
}

Tensor CholeskySolve(const Tensor& b, const Tensor& factor, bool upper) {
  CheckSystem(factor, b, /*left=*/true);
  const Tensor x = Working(ExpandBatch(b, factor));
  SubstituteCholesky(ExpandBatch(factor, b), upper, x);
  return AsColumnMajor(x, b.dtype());
}

Tensor CholeskyInverse(const Tensor& factor, bool upper) {
  CheckSquare(factor);
  const Tensor inverse = WorkingIdentity(factor, factor.size(-1), factor.size(-1));
  SubstituteCholesky(factor, upper, inverse);
  return AsColumnMajor(inverse, factor.dtype());
}

}  // namespace aoti::shim::cpu
