// Triangular solves, and the LU and Cholesky factorisations.
//
// Eigen's own classes take no rectangular LU and do not say where they failed, so the
// factorisations split the matrix in two here, and leave the heavy steps to Eigen.

#include <Eigen/Core>
#include <algorithm>
#include <cmath>
#include <complex>

#include "aoti_shim/numerics/eigen_kernels.h"
#include "aoti_shim/numerics/eigen_map.h"

namespace aoti::shim::numerics {
namespace {

using Eigen::Index;

// One type for every part of a matrix, so that each of Eigen's kernels is compiled once.
template <typename T>
using Block = Eigen::Ref<Eigen::MatrixX<T>>;

// Up to this many columns are eliminated one at a time.
constexpr Index kPanelWidth = 32;

template <typename T>
void AddProduct(double scale, const Block<T>& a, const Block<T>& b, Block<T> sum) {
  sum.noalias() += T{scale} * a * b;
}

template <typename T>
// NOLINTNEXTLINE(performance-unnecessary-value-param): solveInPlace writes through `b`.
void Solve(const Block<T>& a, Triangle triangle, Block<T> b) {
  if (b.size() == 0) return;
  switch (triangle) {
    case Triangle::kLower:
      return a.template triangularView<Eigen::Lower>().solveInPlace(b);
    case Triangle::kUpper:
      return a.template triangularView<Eigen::Upper>().solveInPlace(b);
    case Triangle::kUnitLower:
      return a.template triangularView<Eigen::UnitLower>().solveInPlace(b);
    case Triangle::kUnitUpper:
      return a.template triangularView<Eigen::UnitUpper>().solveInPlace(b);
  }
}

// The row of the largest element of column `k` on or below the diagonal, by LAPACK's measure.
template <typename T>
Index FindPivot(const Block<T>& a, Index k) {
  const auto magnitude = [&](Index row) {
    return std::abs(std::real(a(row, k))) + std::abs(std::imag(a(row, k)));
  };
  Index pivot = k;
  for (Index row = k + 1; row < a.rows(); ++row) {
    if (magnitude(row) > magnitude(pivot)) pivot = row;
  }
  return pivot;
}

// Applies the steps [first, middle) to the columns [middle, last).
template <typename T>
void UpdateLuColumns(Block<T> a, Index first, Index middle, Index last) {
  const Index steps = middle - first;
  const Index below = a.rows() - middle;
  const Block<T> upper = a.block(first, middle, steps, last - middle);
  Solve<T>(a.block(first, first, steps, steps), Triangle::kUnitLower, upper);
  AddProduct<T>(-1, a.block(middle, first, below, steps), upper,
                a.block(middle, middle, below, last - middle));
}

// Factors the columns [first, last), to which the earlier steps have been applied. Swaps
// whole rows, and leaves the later columns otherwise alone.
template <typename T>
void FactorLuColumns(Block<T> a, Index first, Index last, int32_t* pivots) {
  if (last - first > kPanelWidth) {
    const Index middle = (first + last) / 2;
    FactorLuColumns<T>(a, first, middle, pivots);
    UpdateLuColumns<T>(a, first, middle, last);
    FactorLuColumns<T>(a, middle, last, pivots);
    return;
  }
  for (Index k = first; k < last; ++k) {
    const Index pivot = FindPivot<T>(a, k);
    pivots[k] = static_cast<int32_t>(pivot + 1);
    if (a(pivot, k) == T{0}) continue;
    if (pivot != k) a.row(k).swap(a.row(pivot));
    const Index below = a.rows() - k - 1;
    a.col(k).tail(below) /= a(k, k);
    for (Index j = k + 1; j < last; ++j) a.col(j).tail(below) -= a(k, j) * a.col(k).tail(below);
  }
}

template <typename T>
Index FactorCholeskyPanel(Block<T> a) {
  const Index n = a.rows();
  for (Index k = 0; k < n; ++k) {
    const double square = std::real(a(k, k));
    if (square <= 0 || std::isnan(square)) return k + 1;
    a(k, k) = square;
    a.col(k).tail(n - k) /= std::sqrt(square);
    for (Index j = k + 1; j < n; ++j) {
      a.col(j).tail(n - j) -= Eigen::numext::conj(a(j, k)) * a.col(k).tail(n - j);
    }
  }
  return 0;
}

// Uses the upper triangle as scratch space.
template <typename T>
Index FactorCholeskyBlock(Block<T> a) {
  if (a.rows() <= kPanelWidth) return FactorCholeskyPanel<T>(a);
  const Index head = a.rows() / 2;
  const Index tail = a.rows() - head;
  if (const Index minor = FactorCholeskyBlock<T>(a.topLeftCorner(head, head))) return minor;
  Block<T> lower = a.bottomLeftCorner(tail, head);
  Block<T> upper = a.topRightCorner(head, tail);
  upper = lower.adjoint();
  Solve<T>(a.topLeftCorner(head, head), Triangle::kLower, upper);
  lower = upper.adjoint();
  AddProduct<T>(-1, lower, upper, a.bottomRightCorner(tail, tail));
  const Index minor = FactorCholeskyBlock<T>(a.bottomRightCorner(tail, tail));
  return minor == 0 ? 0 : head + minor;
}

}  // namespace

template <typename T>
void EigenKernels<T>::SolveTriangular(Matrix<T> a, Triangle triangle, Matrix<T> b) const {
  Solve<T>(Map(a), triangle, Map(b));
}

template <typename T>
int32_t EigenKernels<T>::FactorLu(Matrix<T> a, int32_t* pivots) const {
  const Index steps = std::min(a.rows, a.columns);
  if (steps == 0) return 0;
  FactorLuColumns<T>(Map(a), 0, steps, pivots);
  if (a.columns > steps) UpdateLuColumns<T>(Map(a), 0, steps, a.columns);
  for (Index k = 0; k < steps; ++k) {
    if (a(k, k) == T{0}) return static_cast<int32_t>(k + 1);
  }
  return 0;
}

template <typename T>
int32_t EigenKernels<T>::FactorCholesky(Matrix<T> a) const {
  return static_cast<int32_t>(FactorCholeskyBlock<T>(Map(a)));
}

template void EigenKernels<double>::SolveTriangular(Matrix<double>, Triangle, Matrix<double>) const;
template int32_t EigenKernels<double>::FactorLu(Matrix<double>, int32_t*) const;
template int32_t EigenKernels<double>::FactorCholesky(Matrix<double>) const;

#ifndef AOTI_NUMERICS_AVX2
template void EigenKernels<Complex>::SolveTriangular(Matrix<Complex>, Triangle,
                                                     Matrix<Complex>) const;
template int32_t EigenKernels<Complex>::FactorLu(Matrix<Complex>, int32_t*) const;
template int32_t EigenKernels<Complex>::FactorCholesky(Matrix<Complex>) const;
#endif

}  // namespace aoti::shim::numerics
