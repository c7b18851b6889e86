#include "aoti_shim/cpu/linalg/spectral.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/linalg/matrices.h"
#include "aoti_shim/cpu/linalg/qr.h"

namespace aoti::shim::cpu {
namespace {

using matrices::AsColumnMajor;
using matrices::AsRowMajor;
using matrices::BatchSizes;
using matrices::CheckMatrices;
using matrices::CheckSquare;
using matrices::Complex;
using matrices::ComplexType;
using matrices::Diagonal;
using matrices::EmptyColumnMajor;
using matrices::ForEachMatrix;
using matrices::kMatrixTypes;
using matrices::Matrix;
using matrices::MatrixAt;
using matrices::MatrixKernels;
using matrices::Multiply;
using matrices::Omitted;
using matrices::RealType;
using matrices::Triangle;
using matrices::VectorAt;
using matrices::Working;
using matrices::WorkingAdjoint;
using matrices::WorkingIdentity;
using matrices::WorkingTranspose;
using matrices::WorkingTriangle;

// left * diag(values) * right, in the working dtype. Vectors that were not computed are undefined.
struct Decomposition {
  Tensor left;
  Tensor values;
  Tensor right;
};

void CheckConverged(bool converged, int64_t index) {
  Require(converged, "the iteration did not converge on matrix ", index,
          "; it is ill-conditioned, or holds NaN or infinity");
}

void CheckFinite(const Tensor& work) {
  const double* const parts = work.data<double>();
  const int64_t count = work.numel() * (IsComplex(work.dtype()) ? 2 : 1);
  Require(std::all_of(parts, parts + count, [](double part) { return std::isfinite(part); }),
          "expected finite values, found NaN or infinity");
}

Tensor VectorsFor(const Tensor& square, DType dtype, bool wanted) {
  return wanted ? EmptyColumnMajor(dtype, square.sizes()) : Tensor();
}

Tensor AsVectors(const Tensor& vectors, DType dtype) {
  return vectors.defined() ? AsColumnMajor(vectors, dtype) : Omitted(dtype);
}

// Reads the lower triangle of a working tensor. Leaves `right` undefined.
Decomposition DecomposeHermitian(const Tensor& work, bool compute_vectors) {
  if (IsComplex(work.dtype())) Zero(Select(ViewAsReal(Diagonal(work)), -1, 1));
  Decomposition result = {VectorsFor(work, work.dtype(), compute_vectors),
                          Tensor::Empty(DType::kFloat64, BatchSizes(work, {work.size(-1)}))};
  if (work.numel() == 0) return result;
  ForEachMatrix(work, [&]<typename T>(const MatrixKernels<T>& kernels, int64_t index) {
    CheckConverged(
        kernels.HermitianEigen(MatrixAt<T>(work, index), VectorAt<double>(result.values, index),
                               MatrixAt<T>(result.left, index)),
        index);
  });
  return result;
}

std::array<Tensor, 2> DecomposeGeneral(const Tensor& a, bool compute_vectors) {
  CheckSquare(a);
  const Tensor work = Working(a);
  CheckFinite(work);
  const Tensor values = Tensor::Empty(DType::kComplex128, BatchSizes(a, {a.size(-1)}));
  const Tensor vectors = VectorsFor(a, DType::kComplex128, compute_vectors);
  if (work.numel() > 0) {
    ForEachMatrix(work, [&]<typename T>(const MatrixKernels<T>& kernels, int64_t index) {
      CheckConverged(
          kernels.GeneralEigen(MatrixAt<T>(work, index), VectorAt<Complex>(values, index),
                               MatrixAt<Complex>(vectors, index)),
          index);
    });
  }
  const DType dtype = ComplexType(a.dtype());
  return {AsRowMajor(values, dtype), AsVectors(vectors, dtype)};
}

Decomposition SquareSvd(const Tensor& work, bool compute_vectors) {
  Decomposition svd = {VectorsFor(work, work.dtype(), compute_vectors),
                       Tensor::Empty(DType::kFloat64, BatchSizes(work, {work.size(-1)})),
                       VectorsFor(work, work.dtype(), compute_vectors)};
  if (work.numel() == 0) return svd;
  ForEachMatrix(work, [&]<typename T>(const MatrixKernels<T>& kernels, int64_t index) {
    CheckConverged(kernels.Svd(MatrixAt<T>(work, index), MatrixAt<T>(svd.left, index),
                               VectorAt<double>(svd.values, index), MatrixAt<T>(svd.right, index)),
                   index);
  });
  return svd;
}

// With a = Q * R, the decomposition of the square R gives that of the tall `work`.
Decomposition TallSvd(const Tensor& work, bool full_matrices, bool compute_vectors) {
  CheckFinite(work);
  const int64_t rows = work.size(-2);
  const int64_t columns = work.size(-1);
  if (rows == columns) return SquareSvd(work, compute_vectors);
  const auto [reflectors, tau] = Geqrf(work);
  Decomposition svd =
      SquareSvd(WorkingTriangle(reflectors, columns, columns, Triangle::kUpper), compute_vectors);
  if (compute_vectors) {
    const Tensor padded = WorkingIdentity(work, rows, full_matrices ? rows : columns);
    Copy(Narrow(Narrow(padded, -2, 0, columns), -1, 0, columns), svd.left);
    svd.left = Ormqr(reflectors, tau, padded, /*left=*/true, /*transpose=*/false);
  }
  return svd;
}

Decomposition AnySvd(const Tensor& a, bool full_matrices, bool compute_vectors) {
  if (a.size(-2) >= a.size(-1)) return TallSvd(Working(a), full_matrices, compute_vectors);
  Decomposition svd = TallSvd(WorkingTranspose(a), full_matrices, compute_vectors);
  if (!compute_vectors) return svd;
  return {WorkingTranspose(svd.right), svd.values, WorkingTranspose(svd.left)};
}

// A float64 for each matrix of `a`.
Tensor Tolerances(const Tensor& a, const std::optional<Tensor>& given) {
  if (!given) return Zeros(DType::kFloat64, BatchSizes(a));
  CheckDType(given->dtype(), kReals);
  return AsRowMajor(Expand(*given, BatchSizes(a)), DType::kFloat64);
}

// vectors * diag(function(values)) * adjoint(vectors)
Tensor Recompose(const Tensor& vectors, const Tensor& values, double (*function)(double)) {
  const Tensor scaled = Working(vectors);
  ForEachMatrix(scaled, [&]<typename T>(const MatrixKernels<T>&, int64_t index) {
    const Matrix<T> matrix = MatrixAt<T>(scaled, index);
    for (int64_t k = 0; k < matrix.columns; ++k) {
      const double factor = function(VectorAt<double>(values, index)[k]);
      for (int64_t row = 0; row < matrix.rows; ++row) matrix(row, k) *= factor;
    }
  });
  return Multiply(scaled, WorkingAdjoint(vectors));
}

}  // namespace

std::array<Tensor, 2> Eigh(const Tensor& a, std::string_view triangle, bool compute_vectors) {
  CheckSquare(a);
  const bool upper = triangle == "U" || triangle == "u";
  Require(upper || triangle == "L" || triangle == "l", "expected UPLO to be L or U, found ",
          triangle);
  const Decomposition result =
      DecomposeHermitian(upper ? WorkingAdjoint(a) : Working(a), compute_vectors);
  return {AsRowMajor(result.values, RealType(a.dtype())), AsVectors(result.left, a.dtype())};
}

std::array<Tensor, 2> Eig(const Tensor& a) { return DecomposeGeneral(a, /*compute_vectors=*/true); }

Tensor Eigvals(const Tensor& a) { return DecomposeGeneral(a, /*compute_vectors=*/false)[0]; }

std::array<Tensor, 3> Svd(const Tensor& a, bool full_matrices, bool compute_vectors,
                          std::optional<std::string_view> driver) {
  CheckMatrices(a);
  Require(!driver, "a driver can be chosen only on CUDA");
  const Decomposition svd = AnySvd(a, full_matrices, compute_vectors);
  return {AsVectors(svd.left, a.dtype()), AsRowMajor(svd.values, RealType(a.dtype())),
          AsVectors(svd.right, a.dtype())};
}

Tensor PseudoInverse(const Tensor& a, const std::optional<Tensor>& atol,
                     const std::optional<Tensor>& rtol, bool hermitian) {
  (hermitian ? CheckSquare : CheckMatrices)(a, kMatrixTypes);
  const Tensor absolute = Tolerances(a, atol);
  const Tensor relative = Tolerances(a, rtol);
  const double epsilon = RealType(a.dtype()) == DType::kFloat32
                             ? std::numeric_limits<float>::epsilon()
                             : std::numeric_limits<double>::epsilon();
  const double default_rtol = epsilon * static_cast<double>(std::max(a.size(-2), a.size(-1)));

  const Decomposition parts = hermitian
                                  ? DecomposeHermitian(Working(a), /*compute_vectors=*/true)
                                  : AnySvd(a, /*full_matrices=*/false, /*compute_vectors=*/true);
  const Tensor scaled = hermitian ? Working(parts.left) : WorkingAdjoint(parts.right);
  ForEachMatrix(scaled, [&]<typename T>(const MatrixKernels<T>&, int64_t index) {
    const Matrix<T> vectors = MatrixAt<T>(scaled, index);
    const double* const values = VectorAt<double>(parts.values, index);
    double largest = 0;
    for (int64_t k = 0; k < vectors.columns; ++k) largest = std::max(largest, std::abs(values[k]));
    const double floor = absolute.data<double>()[index];
    const double fraction = rtol || floor > 0 ? relative.data<double>()[index] : default_rtol;
    const double cutoff = std::max(floor, fraction * largest);
    for (int64_t k = 0; k < vectors.columns; ++k) {
      const double reciprocal = std::abs(values[k]) <= cutoff ? 0 : 1 / values[k];
      for (int64_t row = 0; row < vectors.rows; ++row) vectors(row, k) *= reciprocal;
    }
  });
  return AsRowMajor(Multiply(scaled, WorkingAdjoint(parts.left)), a.dtype());
}

Tensor HermitianSqrt(const Tensor& a) {
  CheckSquare(a);
  const Decomposition parts = DecomposeHermitian(Working(a), /*compute_vectors=*/true);
  return AsRowMajor(
      Recompose(parts.left, parts.values, [](double x) { return x < 0 ? 0 : std::sqrt(x); }),
      a.dtype());
}

std::array<Tensor, 2> PolarDecomposition(const Tensor& a) {
  CheckMatrices(a);
  Require(a.size(-2) >= a.size(-1), "expected at least as many rows as columns, found ", a);
  const Decomposition svd = AnySvd(a, /*full_matrices=*/false, /*compute_vectors=*/true);
  return {AsRowMajor(Multiply(svd.left, svd.right), a.dtype()),
          AsRowMajor(Recompose(WorkingAdjoint(svd.right), svd.values, [](double x) { return x; }),
                     a.dtype())};
}

}  // namespace aoti::shim::cpu
