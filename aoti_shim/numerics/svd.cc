#include <Eigen/SVD>
#include <algorithm>

#include "aoti_shim/numerics/eigen_kernels.h"
#include "aoti_shim/numerics/eigen_map.h"

namespace aoti::shim::numerics {
// An option given at run time spares compiling the algorithm twice. For a small matrix, Eigen heeds
// it only if the template has none.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

template <typename T>
bool EigenKernels<T>::Svd(Matrix<T> a, Matrix<T> u, double* values, Matrix<T> vh) const {
  const bool with_vectors = u.data != nullptr;
  const Eigen::MatrixX<T> dense = Map(a);
  const Eigen::BDCSVD<Eigen::MatrixX<T>> solver(
      dense, with_vectors ? Eigen::ComputeFullU | Eigen::ComputeFullV : 0);
  if (solver.info() != Eigen::Success) return false;
  std::copy_n(solver.singularValues().data(), a.rows, values);
  if (with_vectors) {
    Map(u) = solver.matrixU();
    Map(vh) = solver.matrixV().adjoint();
  }
  return true;
}

template bool EigenKernels<double>::Svd(Matrix<double>, Matrix<double>, double*,
                                        Matrix<double>) const;

#ifndef AOTI_NUMERICS_AVX2
template bool EigenKernels<Complex>::Svd(Matrix<Complex>, Matrix<Complex>, double*,
                                         Matrix<Complex>) const;
#endif

}  // namespace aoti::shim::numerics
