#include "aoti_shim/cpu/linalg/lu.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <utility>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/linalg/failures.h"
#include "aoti_shim/cpu/linalg/matrices.h"
#include "aoti_shim/cpu/shape/rearrange.h"

namespace aoti::shim::cpu {
namespace {

using matrices::AsColumnMajor;
using matrices::AsRowMajor;
using matrices::BatchSizes;
using matrices::CheckMatrices;
using matrices::CheckSquare;
using matrices::CheckSystem;
using matrices::Conjugate;
using matrices::ExpandBatch;
using matrices::ForEachMatrix;
using matrices::Matrix;
using matrices::MatrixAt;
using matrices::MatrixKernels;
using matrices::Omitted;
using matrices::RealType;
using matrices::Triangle;
using matrices::VectorAt;
using matrices::Working;
using matrices::WorkingIdentity;
using matrices::WorkingTranspose;

struct Factors {
  Tensor lu;  // A working tensor.
  Tensor pivots;
  Tensor info;
};

int64_t StepCount(const Tensor& a) { return std::min(a.size(-2), a.size(-1)); }

Factors Factor(const Tensor& a) {
  Factors factors = {Working(a), Tensor::Empty(DType::kInt32, BatchSizes(a, {StepCount(a)})),
                     Tensor::Empty(DType::kInt32, BatchSizes(a))};
  ForEachMatrix(factors.lu, [&]<typename T>(const MatrixKernels<T>& kernels, int64_t index) {
    factors.info.data<int32_t>()[index] =
        kernels.FactorLu(MatrixAt<T>(factors.lu, index), VectorAt<int32_t>(factors.pivots, index));
  });
  return factors;
}

void CheckPivots(const Tensor& pivots, const Tensor& lu) {
  CheckDType(pivots.dtype(), {DType::kInt32});
  const Dims sizes = BatchSizes(lu, {StepCount(lu)});
  Require(sizes == pivots.sizes(), "expected pivots of shape ", IntSpan(sizes), ", found ", pivots);
  const Tensor rows = Contiguous(pivots);
  for (int64_t i = 0; i < rows.numel(); ++i) {
    const int32_t row = rows.data<int32_t>()[i];
    Require(row >= 1 && row <= lu.size(-2), "expected pivots from 1 to ", lu.size(-2), ", found ",
            row);
  }
}

// Makes the factorisation's row swaps in the working tensor `b`, or undoes them.
void SwapRows(const Tensor& b, const Tensor& pivots, bool undo) {
  const int64_t steps = pivots.size(-1);
  const Tensor rows = Contiguous(Expand(pivots, BatchSizes(b, {steps})));
  ForEachMatrix(b, [&]<typename T>(const MatrixKernels<T>&, int64_t index) {
    const Matrix<T> matrix = MatrixAt<T>(b, index);
    const int32_t* const pivot = VectorAt<int32_t>(rows, index);
    for (int64_t column = 0; column < matrix.columns; ++column) {
      for (int64_t step = 0; step < steps; ++step) {
        const int64_t row = undo ? steps - 1 - step : step;
        std::swap(matrix(row, column), matrix(pivot[row] - 1, column));
      }
    }
  });
}

// Replaces the working tensor `b` with the solution of a * x = b. If `transposed`, the
// working tensor `lu` is the transpose of the factors, and so is `a` of what was factored.
void Substitute(const Tensor& lu, const Tensor& pivots, bool transposed, const Tensor& b) {
  if (!transposed) SwapRows(b, pivots, /*undo=*/false);
  ForEachMatrix(lu, [&]<typename T>(const MatrixKernels<T>& kernels, int64_t index) {
    const Matrix<T> factors = MatrixAt<T>(lu, index);
    const Matrix<T> x = MatrixAt<T>(b, index);
    kernels.SolveTriangular(factors, transposed ? Triangle::kLower : Triangle::kUnitLower, x);
    kernels.SolveTriangular(factors, transposed ? Triangle::kUnitUpper : Triangle::kUpper, x);
  });
  if (transposed) SwapRows(b, pivots, /*undo=*/true);
}

// LuSolve with no checks, in the working dtype. x * a = b is solved as its transpose.
Tensor SolveFactored(const Tensor& lu, const Tensor& pivots, const Tensor& b, bool left,
                     bool adjoint) {
  const bool transposed = left == adjoint;
  const Tensor factors = (transposed ? WorkingTranspose : Working)(ExpandBatch(lu, b));
  if (adjoint) Conjugate(factors);
  const Tensor x = (left ? Working : WorkingTranspose)(ExpandBatch(b, lu));
  Substitute(factors, pivots, transposed, x);
  return left ? x : Transpose(x, -2, -1);
}

Tensor AsSolution(const Tensor& x, DType dtype, bool left) {
  return left ? AsColumnMajor(x, dtype) : AsRowMajor(x, dtype);
}

double PermutationSign(const Tensor& pivots, int64_t index) {
  const int32_t* const pivot = VectorAt<int32_t>(pivots, index);
  double sign = 1;
  for (int64_t row = 0; row < pivots.size(-1); ++row) {
    if (pivot[row] != row + 1) sign = -sign;
  }
  return sign;
}

}  // namespace

std::array<Tensor, 3> LuFactorEx(const Tensor& a, bool pivot, bool check_errors) {
  CheckMatrices(a);
  Require(pivot, "LU without pivoting is not available on a CPU");
  const Factors factors = Factor(a);
  if (check_errors) CheckInvertible(factors.info);
  return {AsColumnMajor(factors.lu, a.dtype()), factors.pivots, factors.info};
}

std::array<Tensor, 3> Lu(const Tensor& a, bool pivot) {
  const auto [lu, pivots, info] = LuFactorEx(a, pivot, /*check_errors=*/false);
  return LuUnpack(lu, pivots, /*unpack_data=*/true, /*unpack_pivots=*/true);
}

std::array<Tensor, 3> LuUnpack(const Tensor& lu, const Tensor& pivots, bool unpack_data,
                               bool unpack_pivots) {
  CheckMatrices(lu);
  const DType dtype = lu.dtype();
  const int64_t rows = lu.size(-2);
  std::array<Tensor, 3> results = {Omitted(dtype), Omitted(dtype), Omitted(dtype)};
  if (unpack_pivots) {
    CheckPivots(pivots, lu);
    const Tensor permutation = WorkingIdentity(lu, rows, rows);
    SwapRows(permutation, pivots, /*undo=*/true);
    results[0] = AsRowMajor(permutation, dtype);
  }
  if (unpack_data) {
    const int64_t steps = StepCount(lu);
    results[1] = LowerTriangle(Narrow(lu, -1, 0, steps), -1);
    Fill(matrices::Diagonal(results[1]), 1.0);
    results[2] = UpperTriangle(Narrow(lu, -2, 0, steps), 0);
  }
  return results;
}

Tensor LuSolve(const Tensor& lu, const Tensor& pivots, const Tensor& b, bool left, bool adjoint) {
  CheckSystem(lu, b, left);
  CheckPivots(pivots, lu);
  CheckDiagonal(Working(lu));
  return AsSolution(SolveFactored(lu, pivots, b, left, adjoint), b.dtype(), left);
}

std::array<Tensor, 4> SolveEx(const Tensor& a, const Tensor& b, bool left, bool check_errors) {
  CheckSquare(a);
  const bool vectors = b.rank() == 1 || BatchSizes(a, {a.size(-1)}) == b.sizes();
  const Tensor columns = vectors ? Unsqueeze(b, -1) : b;
  CheckSystem(a, columns, left);
  const Factors factors = Factor(a);
  if (check_errors) CheckInvertible(factors.info);
  const Tensor x = SolveFactored(factors.lu, factors.pivots, columns, left, /*adjoint=*/false);
  return {AsSolution(vectors ? Squeeze(x, -1) : x, b.dtype(), left),
          AsColumnMajor(factors.lu, a.dtype()), factors.pivots, factors.info};
}

std::array<Tensor, 2> InverseEx(const Tensor& a, bool check_errors) {
  CheckSquare(a);
  const Factors factors = Factor(a);
  if (check_errors) CheckInvertible(factors.info);
  const Tensor inverse = WorkingIdentity(a, a.size(-1), a.size(-1));
  Substitute(factors.lu, factors.pivots, /*transposed=*/false, inverse);
  return {AsColumnMajor(inverse, a.dtype()), factors.info};
}

std::array<Tensor, 3> Determinant(const Tensor& a) {
  CheckSquare(a);
  const Factors factors = Factor(a);
  const Tensor result = Tensor::Empty(factors.lu.dtype(), BatchSizes(a));
  ForEachMatrix(factors.lu, [&]<typename T>(const MatrixKernels<T>&, int64_t index) {
    const Matrix<T> lu = MatrixAt<T>(factors.lu, index);
    T product = PermutationSign(factors.pivots, index);
    for (int64_t k = 0; k < lu.rows; ++k) product *= lu(k, k);
    result.data<T>()[index] = product;
  });
  return {AsRowMajor(result, a.dtype()), AsColumnMajor(factors.lu, a.dtype()), factors.pivots};
}

std::array<Tensor, 4> SignedLogDeterminant(const Tensor& a) {
  CheckSquare(a);
  const Factors factors = Factor(a);
  const Tensor signs = Tensor::Empty(factors.lu.dtype(), BatchSizes(a));
  const Tensor logarithms = Tensor::Empty(DType::kFloat64, BatchSizes(a));
  ForEachMatrix(factors.lu, [&]<typename T>(const MatrixKernels<T>&, int64_t index) {
    const Matrix<T> lu = MatrixAt<T>(factors.lu, index);
    T sign = PermutationSign(factors.pivots, index);
    double logarithm = 0;
    for (int64_t k = 0; k < lu.rows; ++k) {
      const double magnitude = std::abs(lu(k, k));
      sign *= magnitude == 0 ? T{0} : lu(k, k) / magnitude;
      logarithm += std::log(magnitude);
    }
    signs.data<T>()[index] = sign;
    logarithms.data<double>()[index] = logarithm;
  });
  return {AsRowMajor(signs, a.dtype()), AsRowMajor(logarithms, RealType(a.dtype())),
          AsColumnMajor(factors.lu, a.dtype()), factors.pivots};
}

}  // namespace aoti::shim::cpu
