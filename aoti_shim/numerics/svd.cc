#include <Eigen/SVD>
#include <algorithm>

#include "aoti_shim/numerics/eigen_kernels.h"
#include "aoti_shim/numerics/eigen_map.h"

namespace aoti::shim::numerics {
namespace {

template <int kVectors, typename T>
bool RunJacobi(Matrix<T> a, Matrix<T> u, double* values, Matrix<T> vh) {
  const Eigen::MatrixX<T> dense = Map(a);
  const Eigen::JacobiSVD<Eigen::MatrixX<T>, Eigen::NoQRPreconditioner | kVectors> solver(dense);
  if (solver.info() != Eigen::Success) return false;
  std::copy_n(solver.singularValues().data(), a.rows, values);
  if constexpr (kVectors != 0) {
    Map(u) = solver.matrixU();
    Map(vh) = solver.matrixV().adjoint();
  }
  return true;
}

}  // namespace

template <typename T>
bool EigenKernels<T>::Svd(Matrix<T> a, Matrix<T> u, double* values, Matrix<T> vh) const {
  if (u.data == nullptr) return RunJacobi<0>(a, u, values, vh);
  return RunJacobi<Eigen::ComputeFullU | Eigen::ComputeFullV>(a, u, values, vh);
}

template bool EigenKernels<double>::Svd(Matrix<double>, Matrix<double>, double*,
                                        Matrix<double>) const;
template bool EigenKernels<Complex>::Svd(Matrix<Complex>, Matrix<Complex>, double*,
                                         Matrix<Complex>) const;

}  // namespace aoti::shim::numerics
