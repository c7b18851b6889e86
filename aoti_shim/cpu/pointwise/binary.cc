#include "aoti_shim/cpu/pointwise/binary.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <functional>
#include <numbers>
#include <numeric>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/checks/promotion.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/pointwise/float_math.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cpu/pointwise/unary.h"

namespace aoti::shim::cpu {
namespace {

template <typename Types, typename Function>
Tensor MapBinary(Types types, const Tensor& self, const Tensor& other, DTypeSet accepted,
                 Function function) {
  return Map(types, CommonType(self, other, accepted), {&self, &other}, function);
}

constexpr DTypeSet kBitPatterns = kBools | kIntegers | kWideUnsigned;

bool IsShiftCount(int64_t count) { return count >= 0 && count < 64; }

int64_t FloorQuotient(int64_t a, int64_t b) {
  if (b == -1) return static_cast<int64_t>(-static_cast<uint64_t>(a));  // The minimum would trap.
  return a / b - (a % b != 0 && (a < 0) != (b < 0) ? 1 : 0);
}

// Python's a // b. Flooring a / b is wrong where that rounds up to a whole number.
template <std::floating_point T>
T FloorQuotient(T a, T b) {
  if (b == 0) return a / b;
  const T remainder = std::fmod(a, b);
  const T quotient =
      (a - remainder) / b - static_cast<T>((remainder != 0) & ((remainder < 0) != (b < 0)));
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
  if (Item<double>(scale) == 1) {
    const auto plus = [](auto x, auto y) { return Wrapped(x) + Wrapped(y); };
    const auto minus = [](auto x, auto y) { return Wrapped(x) - Wrapped(y); };
    return subtract ? Map(kOnNumbers, dtype, {&self, &other}, minus)
                    : Map(kOnNumbers, dtype, {&self, &other}, plus);
  }
  const Tensor factor = subtract ? Negate(scale) : scale;
  return Map(kOnNumbers, dtype, {&self, &other, &factor},
             [](auto x, auto y, auto a) { return Wrapped(x) + Times(a, y); });
}

// What remains of a division that rounds toward zero.
template <typename T>
T TruncatedRest(T a, T b) {
  if constexpr (std::is_integral_v<T>) {
    return b == -1 ? 0 : a % b;
  } else {
    return std::fmod(a, b);
  }
}

// A loop in vector code cannot throw, so the divisors are checked before it.
void CheckDivisors(const Tensor& self, const Tensor& other) {
  const DType dtype = CommonType(self, other, kReals);
  if (!IsInteger(dtype) || Product(BroadcastSizes(self.sizes(), other.sizes())) == 0) return;
  const Tensor divisors = Widened(Cast(other, dtype));
  ForEachElement<int64_t>({&divisors},
                          [](int64_t b) { Require(b != 0, "integer division by zero"); });
}

template <Division kDivision, typename Function>
Tensor MapDivision(const Tensor& self, const Tensor& other, Function /*function*/) {
  CheckDivisors(self, other);
  static constexpr SpanLoop kOnFloat = [](void* const* spans, int64_t count) {
    DivideFloats(
        kDivision, [](float a, float b) { return Function()(a, b); },
        static_cast<const float*>(spans[1]), static_cast<const float*>(spans[2]),
        static_cast<float*>(spans[0]), count);
  };
  static constexpr std::array kKernels = {SpanKernel{DType::kFloat32, DType::kFloat32, kOnFloat},
                                          KernelOf<double, 2, Function>(),
                                          KernelOf<int64_t, 2, Function>()};
  return RunMap(kKernels, CommonType(self, other, kReals), {&self, &other});
}

// `function` takes an element of each tensor, and then `value`.
template <typename Types, typename Function>
Tensor AddScaledResult(Types types, DTypeSet accepted, const Tensor& self, const Tensor& first,
                       const Tensor& second, Number value, Function function) {
  const DType dtype = ResultType({&self, &first, &second});
  CheckDType(dtype, accepted);
  return Map(types, dtype, {&self, &first, &second},
             {Item<double>(value.ToTensor(ComputeType(dtype)))}, function);
}

uint64_t Magnitude(int64_t x) {
  return x < 0 ? -static_cast<uint64_t>(x) : static_cast<uint64_t>(x);
}

}  // namespace

Tensor BitwiseAnd(const Tensor& self, const Tensor& other) {
  return MapBinary(kOnIntegers, self, other, kBitPatterns, std::bit_and());
}

Tensor BitwiseOr(const Tensor& self, const Tensor& other) {
  return MapBinary(kOnIntegers, self, other, kBitPatterns, std::bit_or());
}

Tensor BitwiseLeftShift(const Tensor& self, const Tensor& other) {
  return MapBinary(kOnIntegers, self, other, kIntegers, [](int64_t value, int64_t count) {
    return IsShiftCount(count) ? value << count : 0;
  });
}

Tensor BitwiseRightShift(const Tensor& self, const Tensor& other) {
  return MapBinary(kOnIntegers, self, other, kIntegers, [](int64_t value, int64_t count) {
    return value >> (IsShiftCount(count) ? count : 63);
  });
}

Tensor FloorDivide(const Tensor& self, const Tensor& other) {
  return MapDivision<Division::kFlooredQuotient>(
      self, other, [](auto x, auto y) { return FloorQuotient(x, y); });
}

Tensor DivideRounding(const Tensor& self, const Tensor& other,
                      std::optional<std::string_view> mode) {
  if (!mode) return Divide(self, other);
  if (mode == "floor") return FloorDivide(self, other);
  Require(mode == "trunc", "expected the rounding mode trunc or floor, got '", *mode, "'");
  if (!IsInteger(CommonType(self, other, kReals))) return Trunc(Divide(self, other));
  CheckDivisors(self, other);
  return MapBinary(kOnIntegers, self, other, kIntegers,
                   [](int64_t x, int64_t y) { return y == -1 ? -Wrapped(x) : Wrapped(x / y); });
}

Tensor Fmod(const Tensor& self, const Tensor& other) {
  return MapDivision<Division::kTruncatedRest>(self, other,
                                               [](auto x, auto y) { return TruncatedRest(x, y); });
}

Tensor Remainder(const Tensor& self, const Tensor& other) {
  return MapDivision<Division::kFlooredRest>(self, other, [](auto x, auto y) {
    const auto rest = TruncatedRest(x, y);
    const bool crosses = (rest != 0) & ((rest < 0) != (y < 0));
    return std::array{rest,
                      decltype(rest)(Wrapped(rest) + Wrapped(y))}[crosses];  // Without a branch.
  });
}

Tensor BitwiseXor(const Tensor& self, const Tensor& other) {
  return MapBinary(kOnIntegers, self, other, kBitPatterns, std::bit_xor());
}

Tensor Gcd(const Tensor& self, const Tensor& other) {
  return MapBinary(kOnIntegers, self, other, kIntegers, [](int64_t a, int64_t b) {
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
  return MapBinary(kOnNumbers, self, other, kBools | kNumbers | kWideUnsigned,
                   [](auto x, auto y) { return Times(x, y); });
}

Tensor Divide(const Tensor& self, const Tensor& other) {
  return Map(kOnInexact, InexactType(CommonType(self, other, kBools | kNumbers)), {&self, &other},
             std::divides());
}

Tensor Atan2(const Tensor& self, const Tensor& other) {
  const DType dtype = InexactType(CommonType(self, other, kBools | kReals));
  if (dtype == DType::kFloat64) {
    return Map(On<double>(), dtype, {&self, &other},
               [](double y, double x) { return std::atan2(y, x); });
  }
  const Tensor y = Widened(Cast(self, dtype));
  const Tensor x = Widened(Cast(other, dtype));
  const Tensor angle = Atan(Divide(y, x));
  const auto place = [](float up, float across, float half_plane) {
    if (std::isnan(half_plane)) return std::atan2(up, across);
    return half_plane +
           std::copysign(std::numbers::pi_v<float>, up) * static_cast<float>(std::signbit(across));
  };
  return Cast(Map(On<float>(), y.dtype(), {&y, &x, &angle}, place), dtype);
}

Tensor Ldexp(const Tensor& self, const Tensor& other) {
  const DType dtype = InexactType(CommonType(self, other, kBools | kNumbers));
  if (IsFloating(self.dtype()) && IsIntegerOrBool(other.dtype())) {
    // The power alone could overflow where the product does not.
    const Tensor wide = Cast(self, DType::kFloat64);
    return Cast(Map(On<double>(), wide.dtype(), {&wide, &other},
                    [](double x, double n) {
                      return std::ldexp(x, static_cast<int>(std::clamp(n, -4096.0, 4096.0)));
                    }),
                dtype);
  }
  // PyTorch's powers are contiguous for these dtypes alone, which shows in the result's strides.
  const bool is_contiguous = InexactType(self.dtype()) == DType::kFloat32;
  const Tensor exponents = Cast(is_contiguous ? Contiguous(other) : other, ComputeType(dtype));
  return Cast(Multiply(Cast(self, dtype), Exp2(exponents)), dtype);
}

Tensor AddProduct(const Tensor& self, const Tensor& first, const Tensor& second, Number value) {
  return AddScaledResult(kOnNumbers, kNumbers, self, first, second, value,
                         []<typename T>(T x, T y, T z, T scale) {
                           return Wrapped(x) + Times(static_cast<T>(Times(scale, y)), z);
                         });
}

Tensor AddQuotient(const Tensor& self, const Tensor& first, const Tensor& second, Number value) {
  Require(!IsIntegerOrBool(first.dtype()) || !IsIntegerOrBool(second.dtype()),
          "it does not divide integers by integers");
  return AddScaledResult(
      kOnInexact, kFloats | kComplexes, self, first, second, value,
      [](auto x, auto y, auto z, auto scale) { return x + Times(scale, y) / z; });
}

}  // namespace aoti::shim::cpu
