#include "aoti_shim/cpu/pointwise/power.h"

#include <cmath>
#include <complex>
#include <cstdint>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/checks/promotion.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cpu/pointwise/unary.h"

namespace aoti::shim::cpu {
namespace {

int64_t Raise(int64_t base, int64_t exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  uint64_t result = 1;  // Unsigned, so that overflow wraps.
  auto square = static_cast<uint64_t>(base);
  for (auto bits = static_cast<uint64_t>(exponent); bits != 0; bits >>= 1) {
    if ((bits & 1) != 0) result *= square;
    square *= square;
  }
  return static_cast<int64_t>(result);
}

template <typename T>
T Raise(T base, T exponent) {
  return exponent == T{0} ? T{1} : std::pow(base, exponent);
}

}  // namespace

Tensor Power(const Tensor& self, const Tensor& exponent) {
  return Map(kOnNumbers, CommonType(self, exponent, kNumbers), {&self, &exponent},
             [](auto x, auto y) { return Raise(x, y); });
}

Tensor PowerOfTensor(const Tensor& self, Number exponent) {
  const DType dtype = ResultType(self, exponent);
  const auto power = Item<double>(exponent.ToTensor(DType::kFloat64));
  Require(power >= 0 || !IsIntegerOrBool(dtype), "integers cannot be raised to the power ", power);
  const Tensor base = Cast(self, dtype);
  // These are faster, and far more accurate for complex numbers.
  if (power == 1) return Clone(base);
  if (power == 2) return Multiply(base, base);
  if (power == 3) return Multiply(Multiply(base, base), base);
  if (power == 0.5) return Sqrt(base);
  if (power == -0.5) return ReciprocalSqrt(base);
  if (power == -1) return Reciprocal(base);
  if (power == -2) return Reciprocal(Multiply(base, base));
  return Power(base, AsOperand(exponent, base));
}

Tensor PowerOfNumber(Number base, const Tensor& exponent) {
  return Contiguous(Power(AsOperand(base, exponent), exponent));
}

}  // namespace aoti::shim::cpu
