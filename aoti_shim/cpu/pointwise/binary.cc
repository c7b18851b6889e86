#include "aoti_shim/cpu/pointwise/binary.h"

#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <functional>
#include <numeric>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/pointwise/map.h"

namespace aoti::shim::cpu {
namespace {

template <typename Function>
Tensor MapIntegers(const Tensor& self, const Tensor& other, DTypeSet accepted, Function function) {
  return MapBinary(self, other, CommonType(self, other, accepted),
                   [&](const Tensor& out, const Tensor& a, const Tensor& b) {
                     ApplyBinary<int64_t>(out, a, b, function);
                   });
}

constexpr DTypeSet kBitPatterns = kBools | kIntegers | kWideUnsigned;

bool IsShiftCount(int64_t count) { return count >= 0 && count < 64; }

int64_t FloorQuotient(int64_t a, int64_t b) {
  Require(b != 0, "integer division by zero");
  if (b == -1) return static_cast<int64_t>(-static_cast<uint64_t>(a));  // The minimum would trap.
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

// Python's a // b. Flooring a / b is wrong where that rounds up to a whole number.
template <std::floating_point T>
T FloorQuotient(T a, T b) {
  if (b == 0) return a / b;
  const T remainder = std::fmod(a, b);
  const T quotient = (a - remainder) / b - (remainder != 0 && (remainder < 0) != (b < 0) ? 1 : 0);
  if (quotient == 0) return std::copysign(T{0}, a / b);
  const T whole = std::floor(quotient);
  return quotient - whole > T{0.5} ? whole + 1 : whole;
}

// self + alpha * other, or with `subtract`, self - alpha * other.
Tensor AddScaled(const Tensor& self, const Tensor& other, Number alpha, bool subtract) {
  const DType dtype = CommonType(self, other, kBools | kNumbers);
  Require(!IsIntegerOrBool(dtype) || IsIntegerOrBool(alpha.default_dtype()),
          "alpha must be an integer for tensors of dtype ", dtype);
  const Tensor scale = alpha.ToTensor(dtype);
  return MapBinary(self, other, dtype, [&](const Tensor& out, const Tensor& a, const Tensor& b) {
    VisitNumber(out.dtype(), [&]<typename T>() {
      using U = Wrapping<T>;
      const auto magnitude = static_cast<U>(Item<T>(scale));
      const U factor = subtract ? -magnitude : magnitude;
      ApplyBinary<U>(out, a, b, [factor](U x, U y) { return x + factor * y; });
    });
  });
}

uint64_t Magnitude(int64_t x) {
  return x < 0 ? -static_cast<uint64_t>(x) : static_cast<uint64_t>(x);
}

}  // namespace

Tensor BitwiseAnd(const Tensor& self, const Tensor& other) {
  return MapIntegers(self, other, kBitPatterns, std::bit_and());
}

Tensor BitwiseOr(const Tensor& self, const Tensor& other) {
  return MapIntegers(self, other, kBitPatterns, std::bit_or());
}

Tensor BitwiseLeftShift(const Tensor& self, const Tensor& other) {
  return MapIntegers(self, other, kIntegers, [](int64_t value, int64_t count) {
    return IsShiftCount(count) ? value << count : 0;
  });
}

Tensor BitwiseRightShift(const Tensor& self, const Tensor& other) {
  return MapIntegers(self, other, kIntegers, [](int64_t value, int64_t count) {
    return value >> (IsShiftCount(count) ? count : 63);
  });
}

Tensor FloorDivide(const Tensor& self, const Tensor& other) {
  const auto kernel = [](const Tensor& out, const Tensor& a, const Tensor& b) {
    VisitReal(out.dtype(), [&]<typename T>() {
      ApplyBinary<T>(out, a, b, [](T x, T y) { return FloorQuotient(x, y); });
    });
  };
  return MapBinary(self, other, CommonType(self, other, kReals), kernel);
}

Tensor Gcd(const Tensor& self, const Tensor& other) {
  return MapIntegers(self, other, kIntegers, [](int64_t a, int64_t b) {
    return static_cast<int64_t>(std::gcd(Magnitude(a), Magnitude(b)));
  });
}

Tensor Add(const Tensor& self, const Tensor& other, Number alpha) {
  return AddScaled(self, other, alpha, /*subtract=*/false);
}

Tensor Subtract(const Tensor& self, const Tensor& other, Number alpha) {
  Require(!IsBool(self.dtype()) && !IsBool(other.dtype()) && !IsBool(alpha.default_dtype()),
          "cannot subtract with bools; use logical_xor or logical_not");
  return AddScaled(self, other, alpha, /*subtract=*/true);
}

Tensor Multiply(const Tensor& self, const Tensor& other) {
  const auto kernel = [](const Tensor& out, const Tensor& a, const Tensor& b) {
    VisitNumber(out.dtype(),
                [&]<typename T>() { ApplyBinary<Wrapping<T>>(out, a, b, std::multiplies()); });
  };
  return MapBinary(self, other, CommonType(self, other, kBools | kNumbers | kWideUnsigned), kernel);
}

Tensor Divide(const Tensor& self, const Tensor& other) {
  const auto kernel = [](const Tensor& out, const Tensor& a, const Tensor& b) {
    VisitDTypeIn<float, double, std::complex<float>, std::complex<double>>(
        out.dtype(), [&]<typename T>() { ApplyBinary<T>(out, a, b, std::divides()); });
  };
  return MapBinary(self, other, InexactType(CommonType(self, other, kBools | kNumbers)), kernel);
}

}  // namespace aoti::shim::cpu
