// Bunch and Kaufman's factorization, with LAPACK's pivots and layout, as PyTorch returns those.
#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "aoti_shim/numerics/eigen_kernels.h"

namespace aoti::shim::numerics {
namespace {

// The lower triangle of one matrix, before or after it is factored.
template <typename T>
class Symmetric {
 public:
  Symmetric(Matrix<T> a, bool hermitian) : a_(a), n_(a.rows), hermitian_(hermitian) {}

  int32_t Factor(int32_t* pivots) const {
    int32_t info = 0;
    for (int64_t k = 0; k < n_;) {
      for (int64_t i = k; hermitian_ && i < n_; ++i) a_(i, i) = std::real(a_(i, i));
      const auto [row, width] = ChoosePivot(k);
      Exchange(k, k + width - 1, row);
      if (width == 1 && (a_(k, k) == T{0} || std::isnan(Size(a_(k, k))))) {
        if (info == 0) info = static_cast<int32_t>(k + 1);
      } else {
        Eliminate(k, width);
      }
      std::fill_n(pivots + k, width, static_cast<int32_t>(width == 1 ? row + 1 : -row - 1));
      k += width;
    }
    return info;
  }

  // Replaces the vector `x` with the solution.
  void Solve(const int32_t* pivots, T* x) const {
    for (int64_t k = 0, width = 0; k < n_; k += width) {
      width = pivots[k] > 0 ? 1 : 2;
      std::swap(x[k + width - 1], x[std::abs(pivots[k]) - 1]);
      for (int64_t j = k; j < k + width; ++j) AddScaled(x, -x[j], j, k + width);
      DivideByBlock(k, width, x + k, /*from_right=*/false);
    }
    for (int64_t last = n_ - 1, width = 0; last >= 0; last -= width) {
      width = pivots[last] > 0 ? 1 : 2;
      for (int64_t j = last - width + 1; j <= last; ++j) {
        const auto factors = Below(&a_(0, j), last + 1);
        const auto known = Below(x, last + 1);
        x[j] -= hermitian_ ? factors.dot(known) : factors.cwiseProduct(known).sum();
      }
      std::swap(x[last], x[std::abs(pivots[last]) - 1]);
    }
  }

 private:
  static double Size(T x) { return std::abs(std::real(x)) + std::abs(std::imag(x)); }

  Eigen::Map<Eigen::VectorX<T>> Below(T* column, int64_t first_row) const {
    return {column + first_row, n_ - first_row};
  }

  // The element on the other side of the diagonal.
  T Mirror(T x) const {
    if constexpr (!std::is_same_v<T, double>) {
      if (hermitian_) return std::conj(x);
    }
    return x;
  }

  // The row to bring to the end of the next block, and that block's width.
  std::pair<int64_t, int64_t> ChoosePivot(int64_t k) const {
    const double alpha = (1 + std::sqrt(17.0)) / 8;
    const double diagonal = Size(a_(k, k));
    int64_t row = k;
    double in_column = 0;
    for (int64_t i = k + 1; i < n_; ++i) {
      if (Size(a_(i, k)) > in_column) in_column = Size(a_(row = i, k));
    }
    if (!(diagonal < alpha * in_column)) return {k, 1};
    double in_row = 0;
    for (int64_t j = k; j < n_; ++j) {
      if (j != row) in_row = std::max(in_row, Size(j < row ? a_(row, j) : a_(j, row)));
    }
    if (diagonal >= alpha * in_column * (in_column / in_row)) return {k, 1};
    return {row, Size(a_(row, row)) >= alpha * in_row ? 1 : 2};
  }

  // Exchanges two rows, and the same two columns, of what remains from `k` on.
  void Exchange(int64_t k, int64_t first, int64_t second) const {
    if (first == second) return;
    for (int64_t j = k; j < first; ++j) std::swap(a_(first, j), a_(second, j));
    for (int64_t j = first + 1; j < second; ++j) {
      a_(j, first) = Mirror(std::exchange(a_(second, j), Mirror(a_(j, first))));
    }
    for (int64_t i = second + 1; i < n_; ++i) std::swap(a_(i, first), a_(i, second));
    std::swap(a_(first, first), a_(second, second));
    a_(second, first) = Mirror(a_(second, first));
  }

  // Multiplies `x` by the inverse of the block of D at `k`: as a column, or else as a row.
  void DivideByBlock(int64_t k, int64_t width, T* x, bool from_right) const {
    if (width == 1) {
      x[0] /= a_(k, k);
      return;
    }
    // Everything is first divided by the element off the diagonal, which is the largest.
    const T below = from_right ? Mirror(a_(k + 1, k)) : a_(k + 1, k);
    const T first = a_(k, k) / Mirror(below);
    const T second = a_(k + 1, k + 1) / below;
    const T u = x[0] / Mirror(below);
    const T v = x[1] / below;
    x[0] = (second * u - v) / (first * second - T{1});
    x[1] = (first * v - u) / (first * second - T{1});
  }

  void AddScaled(T* to, T factor, int64_t column, int64_t first_row) const {
    Below(to, first_row) += factor * Below(&a_(0, column), first_row);
  }

  void Eliminate(int64_t k, int64_t width) const {
    for (int64_t j = k + width; j < n_; ++j) {
      std::array<T, 2> multipliers = {a_(j, k), a_(j, k + width - 1)};
      DivideByBlock(k, width, multipliers.data(), /*from_right=*/true);
      for (int64_t i = 0; i < width; ++i) AddScaled(&a_(0, j), -Mirror(multipliers[i]), k + i, j);
      for (int64_t i = 0; i < width; ++i) a_(j, k + i) = multipliers[i];
    }
  }

  Matrix<T> a_;
  int64_t n_;
  bool hermitian_;
};

}  // namespace

template <typename T>
int32_t EigenKernels<T>::FactorLdl(Matrix<T> a, bool hermitian, int32_t* pivots) const {
  return Symmetric<T>(a, hermitian).Factor(pivots);
}

template <typename T>
void EigenKernels<T>::SolveLdl(Matrix<T> factors, bool hermitian, const int32_t* pivots,
                               Matrix<T> b) const {
  const Symmetric<T> system(factors, hermitian);
  for (int64_t column = 0; column < b.columns; ++column)
    system.Solve(pivots, b.data + column * b.rows);
}

template int32_t EigenKernels<double>::FactorLdl(Matrix<double>, bool, int32_t*) const;
template void EigenKernels<double>::SolveLdl(Matrix<double>, bool, const int32_t*,
                                             Matrix<double>) const;

#ifndef AOTI_NUMERICS_AVX2
template int32_t EigenKernels<Complex>::FactorLdl(Matrix<Complex>, bool, int32_t*) const;
template void EigenKernels<Complex>::SolveLdl(Matrix<Complex>, bool, const int32_t*,
                                              Matrix<Complex>) const;
#endif

}  // namespace aoti::shim::numerics
