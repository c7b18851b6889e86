#include <Eigen/Eigenvalues>
#include <algorithm>
#include <type_traits>

#include "aoti_shim/numerics/eigen_kernels.h"
#include "aoti_shim/numerics/eigen_map.h"

namespace aoti::shim::numerics {

template <typename T>
bool EigenKernels<T>::GeneralEigen(Matrix<T> a, Complex* values, Matrix<Complex> vectors) const {
  using Solver = std::conditional_t<std::is_same_v<T, double>, Eigen::EigenSolver<Eigen::MatrixXd>,
                                    Eigen::ComplexEigenSolver<Eigen::MatrixXcd>>;
  const bool with_vectors = vectors.data != nullptr;
  const Solver solver(Eigen::MatrixX<T>(Map(a)), with_vectors);
  if (solver.info() != Eigen::Success) return false;
  std::copy_n(solver.eigenvalues().data(), a.rows, values);
  if (with_vectors) Map(vectors) = solver.eigenvectors();
  return true;
}

template bool EigenKernels<double>::GeneralEigen(Matrix<double>, Complex*, Matrix<Complex>) const;

#ifndef AOTI_NUMERICS_AVX2
template bool EigenKernels<Complex>::GeneralEigen(Matrix<Complex>, Complex*, Matrix<Complex>) const;
#endif

}  // namespace aoti::shim::numerics
