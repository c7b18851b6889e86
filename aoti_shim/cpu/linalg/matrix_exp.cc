#include "aoti_shim/cpu/linalg/matrix_exp.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <utility>
#include <vector>

#include "aoti_shim/cpu/linalg/matrices.h"

namespace aoti::shim::cpu {
namespace {

using matrices::AsRowMajor;
using matrices::CheckSquare;
using matrices::ForEachMatrix;
using matrices::Matrix;
using matrices::MatrixAt;
using matrices::MatrixKernels;
using matrices::Working;

// For a norm below 1, the Taylor series' later terms are lost in a double's rounding.
constexpr int kDegree = 18;

// The largest sum of magnitudes in a column.
template <typename T>
double OneNorm(Matrix<T> a) {
  double norm = 0;
  for (int64_t column = 0; column < a.columns; ++column) {
    double sum = 0;
    for (int64_t row = 0; row < a.rows; ++row) sum += std::abs(a(row, column));
    if (sum > norm || std::isnan(sum)) norm = sum;
  }
  return norm;
}

// In place, as exp(a / 2^s) squared s times.
template <typename T>
void Exponentiate(const MatrixKernels<T>& kernels, Matrix<T> a) {
  const int64_t n = a.rows;
  const double norm = OneNorm(a);
  if (!std::isfinite(norm)) {
    std::fill_n(a.data, n * n, T{std::numeric_limits<double>::quiet_NaN()});
    return;
  }
  const int squarings = norm < 1 ? 0 : std::ilogb(norm) + 1;
  const double scale = std::ldexp(1.0, -squarings);
  for (int64_t i = 0; i < n * n; ++i) a.data[i] *= scale;

  std::vector<T> buffers(2 * n * n);
  Matrix<T> sum = {buffers.data(), n, n};
  Matrix<T> next = {buffers.data() + n * n, n, n};
  for (int64_t k = 0; k < n; ++k) sum(k, k) = 1;
  for (int term = kDegree; term > 0; --term) {
    kernels.Multiply(a, sum, next);
    for (int64_t i = 0; i < n * n; ++i) sum.data[i] = next.data[i] / static_cast<double>(term);
    for (int64_t k = 0; k < n; ++k) sum(k, k) += 1;
  }
  for (int i = 0; i < squarings; ++i) {
    kernels.Multiply(sum, sum, next);
    std::swap(sum, next);
  }
  std::copy_n(sum.data, n * n, a.data);
}

}  // namespace

Tensor MatrixExp(const Tensor& a) {
  CheckSquare(a);  // PyTorch also takes half precision, and answers NaN.
  const Tensor work = Working(a);
  ForEachMatrix(work, [&]<typename T>(const MatrixKernels<T>& kernels, int64_t index) {
    Exponentiate(kernels, MatrixAt<T>(work, index));
  });
  return AsRowMajor(work, a.dtype());
}

}  // namespace aoti::shim::cpu
