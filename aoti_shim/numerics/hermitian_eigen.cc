#include <Eigen/Eigenvalues>
#include <algorithm>

#include "aoti_shim/numerics/eigen_kernels.h"
#include "aoti_shim/numerics/eigen_map.h"

namespace aoti::shim::numerics {

template <typename T>
bool EigenKernels<T>::HermitianEigen(Matrix<T> a, double* values, Matrix<T> vectors) const {
  const bool with_vectors = vectors.data != nullptr;
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixX<T>> solver(
      Map(a), with_vectors ? Eigen::ComputeEigenvectors : Eigen::EigenvaluesOnly);
  if (solver.info() != Eigen::Success) return false;
  std::copy_n(solver.eigenvalues().data(), a.rows, values);
  if (with_vectors) Map(vectors) = solver.eigenvectors();
  return true;
}

template bool EigenKernels<double>::HermitianEigen(Matrix<double>, double*, Matrix<double>) const;

#ifndef AOTI_NUMERICS_AVX2
template bool EigenKernels<Complex>::HermitianEigen(Matrix<Complex>, double*,
                                                    Matrix<Complex>) const;
#endif

}  // namespace aoti::shim::numerics
