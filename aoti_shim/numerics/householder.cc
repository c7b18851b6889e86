// The QR factorisation as Householder reflectors, I - tau * v * adjoint(v).

#include <Eigen/Core>
#include <Eigen/Householder>
#include <algorithm>
#include <cmath>

#include "aoti_shim/numerics/eigen_kernels.h"

namespace aoti::shim::numerics {
namespace {

// Applies reflector `k` to the columns of `b` from `first` on. Its v starts with a 1 on
// the diagonal, which is not stored.
template <typename T>
void Reflect(Matrix<T> reflectors, int64_t k, T tau, Matrix<T> b, int64_t first) {
  if (tau == T{0}) return;
  const int64_t below = b.rows - k - 1;
  const Eigen::Map<const Eigen::VectorX<T>> v(&reflectors(k, k) + 1, below);
  for (int64_t column = first; column < b.columns; ++column) {
    T& head = b(k, column);
    Eigen::Map<Eigen::VectorX<T>> tail(&head + 1, below);
    const T weight = tau * (head + v.dot(tail));
    head -= weight;
    tail -= weight * v;
  }
}

}  // namespace

template <typename T>
void EigenKernels<T>::FactorQr(Matrix<T> a, T* tau) const {
  for (int64_t k = 0; k < std::min(a.rows, a.columns); ++k) {
    Eigen::Map<Eigen::VectorX<T>> column(&a(k, k), a.rows - k);
    // Scaled by a power of two, so that its squared norm neither overflows nor vanishes.
    const double largest = column.cwiseAbs().maxCoeff();
    const double scale = std::isnormal(largest) ? std::ldexp(1.0, std::ilogb(largest)) : 1.0;
    column /= scale;
    T adjoint_tau{};
    double diagonal = 0;
    column.makeHouseholderInPlace(adjoint_tau, diagonal);
    a(k, k) = diagonal * scale;
    tau[k] = Eigen::numext::conj(adjoint_tau);
    Reflect(a, k, adjoint_tau, a, k + 1);
  }
}

template <typename T>
void EigenKernels<T>::ApplyReflectors(Matrix<T> reflectors, const T* tau, int64_t count,
                                      bool adjoint, Matrix<T> b) const {
  for (int64_t step = 0; step < count; ++step) {
    const int64_t k = adjoint ? step : count - 1 - step;
    Reflect<T>(reflectors, k, adjoint ? Eigen::numext::conj(tau[k]) : tau[k], b, 0);
  }
}

template void EigenKernels<double>::FactorQr(Matrix<double>, double*) const;
template void EigenKernels<Complex>::FactorQr(Matrix<Complex>, Complex*) const;
template void EigenKernels<double>::ApplyReflectors(Matrix<double>, const double*, int64_t, bool,
                                                    Matrix<double>) const;
template void EigenKernels<Complex>::ApplyReflectors(Matrix<Complex>, const Complex*, int64_t, bool,
                                                     Matrix<Complex>) const;

}  // namespace aoti::shim::numerics
