#include "aoti_shim/cpu/linalg/matrix_exp.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <iterator>
#include <limits>
#include <vector>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/linalg/matrices.h"

namespace aoti::shim::cpu {
namespace {

using matrices::AsRowMajor;
using matrices::BatchSizes;
using matrices::CheckSquare;
using matrices::EmptyColumnMajor;
using matrices::ForEachMatrix;
using matrices::Matrix;
using matrices::MatrixAt;
using matrices::MatrixKernels;
using matrices::Multiply;
using matrices::Working;

// For a norm below 1, the Taylor series' later terms are lost in a double's rounding.
constexpr int kTerms = 20;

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

// How often `a` must be halved for a norm below 1. One that is not finite needs no scaling to come
// out as NaN.
template <typename T>
int Halvings(Matrix<T> a) {
  const double norm = OneNorm(a);
  if (!std::isfinite(norm)) {
    std::fill_n(a.data, a.rows * a.columns, T{std::numeric_limits<double>::quiet_NaN()});
    return 0;
  }
  return norm < 1 ? 0 : std::ilogb(norm) + 1;
}

// The series, as a polynomial in the fourth power whose coefficients are made of the lower powers
// (Paterson and Stockmeyer). That takes seven products where Horner's rule takes eighteen.
Tensor TaylorSeries(const Tensor& a) {
  std::array<double, kTerms> weights{1};
  for (int term = 1; term < kTerms; ++term) weights[term] = weights[term - 1] / term;
  const Tensor square = Multiply(a, a);
  const Tensor cube = Multiply(square, a);
  const Tensor fourth = Multiply(square, square);

  Tensor sum = EmptyColumnMajor(a.dtype(), a.sizes());
  for (int first = kTerms - 4; first >= 0; first -= 4) {
    const bool is_highest = first == kTerms - 4;
    if (!is_highest) sum = Multiply(sum, fourth);
    ForEachMatrix(a, [&]<typename T>(const MatrixKernels<T>& /*kernels*/, int64_t index) {
      const Matrix<T> out = MatrixAt<T>(sum, index);
      const std::array powers = {MatrixAt<T>(a, index).data, MatrixAt<T>(square, index).data,
                                 MatrixAt<T>(cube, index).data};
      for (int64_t i = 0; i < out.rows * out.columns; ++i) {
        out.data[i] = (is_highest ? T{} : out.data[i]) + weights[first + 1] * powers[0][i] +
                      weights[first + 2] * powers[1][i] + weights[first + 3] * powers[2][i];
      }
      for (int64_t k = 0; k < out.rows; ++k) out(k, k) += weights[first];
    });
  }
  return sum;
}

}  // namespace

// exp(a) is exp(a / 2^s), squared s times.
Tensor MatrixExp(const Tensor& a) {
  CheckSquare(a);  // PyTorch also takes half precision, and answers NaN.
  if (a.numel() == 0) return Clone(a, MemoryFormat::kContiguous);
  const Tensor work = Working(a);
  std::vector<int> squarings(Product(BatchSizes(a)));
  ForEachMatrix(work, [&]<typename T>(const MatrixKernels<T>& /*kernels*/, int64_t index) {
    const Matrix<T> matrix = MatrixAt<T>(work, index);
    squarings[index] = Halvings(matrix);
    const double scale = std::ldexp(1.0, -squarings[index]);
    for (int64_t i = 0; i < matrix.rows * matrix.columns; ++i) matrix.data[i] *= scale;
  });

  const Tensor sum = TaylorSeries(work);
  const Tensor batch = View(sum, {std::ssize(squarings), a.size(-2), a.size(-1)});
  // Neighbours that need the same number of squarings are multiplied together.
  for (auto first = squarings.begin(); first != squarings.end();) {
    const auto last = std::find_if(first, squarings.end(), [&](int n) { return n != *first; });
    if (*first > 0) {
      const Tensor run = Narrow(batch, 0, first - squarings.begin(), last - first);
      Tensor power = run;
      for (int i = 0; i < *first; ++i) power = Multiply(power, power);
      Copy(run, power);
    }
    first = last;
  }
  return AsRowMajor(sum, a.dtype());
}

}  // namespace aoti::shim::cpu
