#include "aoti_shim/cpu/norm/rms_norm.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

// Normalises the contiguous `rows`, each of `size` elements, in place. `weight` may be null.
template <typename T>
void NormalizeRows(const Tensor& rows, int64_t size, const T* weight, std::optional<double> eps,
                   const Tensor& factors) {
  using Real = decltype(std::abs(T{}));
  using Sum = std::conditional_t<std::is_same_v<T, Real>, double, std::complex<double>>;
  const double epsilon = eps.value_or(std::numeric_limits<Real>::epsilon());
  ParallelFor(
      0, factors.numel(), CeilDiv(kElementGrain, size + 1), [&](int64_t begin, int64_t end) {
        for (int64_t row = begin; row < end; ++row) {
          T* const x = rows.data<T>() + row * size;
          Sum squares = 0;
          for (int64_t i = 0; i < size; ++i) squares += x[i] * x[i];
          const auto factor =
              static_cast<T>(1.0 / std::sqrt(squares / static_cast<double>(size) + epsilon));
          factors.data<T>()[row] = factor;
          for (int64_t i = 0; i < size; ++i) {
            x[i] = weight != nullptr ? x[i] * factor * weight[i] : x[i] * factor;
          }
        }
      });
}

}  // namespace

std::array<Tensor, 2> RmsNorm(const Tensor& input, IntSpan normalized_shape, const Tensor& weight,
                              std::optional<double> eps) {
  CheckDType(input.dtype(), kFloats | kComplexes);
  const int64_t leading = input.rank() - std::ssize(normalized_shape);
  Require(!normalized_shape.empty() && leading >= 0 &&
              std::equal(normalized_shape.begin(), normalized_shape.end(),
                         input.sizes().begin() + leading),
          "expected an input whose sizes end in ", normalized_shape, ", got ", input);
  Require(!weight.defined() || weight.sizes() == normalized_shape, "expected a weight of size ",
          normalized_shape, ", got ", weight);
  const DType type = ComputeType(input.dtype());
  const Tensor rows = Tensor::Empty(type, input.sizes());
  Copy(rows, input);
  Dims factor_sizes = input.sizes();
  std::fill(factor_sizes.begin() + leading, factor_sizes.end(), 1);
  const Tensor factors = Tensor::Empty(type, factor_sizes);
  const Tensor scale = weight.defined() ? Contiguous(Cast(weight, type)) : Tensor();
  VisitDTypeIn<float, double, std::complex<float>, std::complex<double>>(type, [&]<typename T>() {
    NormalizeRows<T>(rows, Product(normalized_shape), scale.defined() ? scale.data<T>() : nullptr,
                     eps, factors);
  });
  return {Contiguous(Cast(rows, input.dtype()), input.suggest_memory_format()), factors};
}

}  // namespace aoti::shim::cpu
