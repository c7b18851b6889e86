// The QR factorisation as Householder reflectors, I - tau * v * adjoint(v).

#include <Eigen/Core>
#include <Eigen/Householder>
#include <algorithm>
#include <cmath>

#include "aoti_shim/numerics/eigen_kernels.h"
#include "aoti_shim/numerics/eigen_map.h"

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

constexpr int64_t kPanelWidth = 32;

// Applies the product of the reflectors [first, last), or its adjoint. For many columns it takes
// the form I - V * S * adjoint(V), with a triangular S, whose work is in matrix products.
template <typename T>
void ReflectByPanel(Matrix<T> reflectors, const T* tau, int64_t first, int64_t last, bool adjoint,
                    Matrix<T> b) {
  const int64_t width = last - first;
  if (b.columns < kPanelWidth) {
    for (int64_t step = 0; step < width; ++step) {
      const int64_t k = adjoint ? first + step : last - 1 - step;
      Reflect<T>(reflectors, k, adjoint ? Eigen::numext::conj(tau[k]) : tau[k], b, 0);
    }
    return;
  }
  using Dense = Eigen::MatrixX<T>;
  const Dense v = Map(reflectors)
                      .block(first, first, b.rows - first, width)
                      .template triangularView<Eigen::UnitLower>();
  const Dense v_adjoint = v.adjoint();
  const Dense overlaps = v_adjoint * v;
  Dense s = Dense::Zero(width, width);
  for (int64_t k = 0; k < width; ++k) {
    s(k, k) = tau[first + k];
    for (int64_t i = 0; i < k; ++i) {
      for (int64_t j = i; j < k; ++j) s(i, k) -= s(i, j) * overlaps(j, k) * s(k, k);
    }
  }
  if (adjoint) s.adjointInPlace();
  auto rows = Map(b).bottomRows(b.rows - first);
  const Dense along = v_adjoint * rows;
  const Dense weights = s * along;
  rows.noalias() -= v * weights;
}

}  // namespace

template <typename T>
void EigenKernels<T>::FactorQr(Matrix<T> a, T* tau) const {
  const int64_t steps = std::min(a.rows, a.columns);
  for (int64_t k = 0; k < steps; ++k) {
    const int64_t first = k / kPanelWidth * kPanelWidth;
    const int64_t last = std::min(first + kPanelWidth, steps);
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
    Reflect(a, k, adjoint_tau, {a.data, a.rows, last}, k + 1);
    if (k + 1 < last || last == a.columns) continue;
    ReflectByPanel<T>(a, tau, first, last, /*adjoint=*/true,
                      {&a(0, last), a.rows, a.columns - last});
  }
}

template <typename T>
void EigenKernels<T>::ApplyReflectors(Matrix<T> reflectors, const T* tau, int64_t count,
                                      bool adjoint, Matrix<T> b) const {
  const int64_t panels = (count + kPanelWidth - 1) / kPanelWidth;
  for (int64_t step = 0; step < panels; ++step) {
    const int64_t first = (adjoint ? step : panels - 1 - step) * kPanelWidth;
    ReflectByPanel(reflectors, tau, first, std::min(first + kPanelWidth, count), adjoint, b);
  }
}

template void EigenKernels<double>::FactorQr(Matrix<double>, double*) const;
template void EigenKernels<double>::ApplyReflectors(Matrix<double>, const double*, int64_t, bool,
                                                    Matrix<double>) const;

#ifndef AOTI_NUMERICS_AVX2
template void EigenKernels<Complex>::FactorQr(Matrix<Complex>, Complex*) const;
template void EigenKernels<Complex>::ApplyReflectors(Matrix<Complex>, const Complex*, int64_t, bool,
                                                     Matrix<Complex>) const;
#endif

}  // namespace aoti::shim::numerics
