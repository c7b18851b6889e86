#include "aoti_shim/cpu/pointwise/unary.h"

#include <cmath>
#include <complex>
#include <numbers>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/pointwise/float_math.h"
#include "aoti_shim/cpu/pointwise/map.h"

namespace aoti::shim::cpu {
namespace {

template <typename Types, typename Function>
Tensor MapUnary(Types types, const Tensor& self, DType dtype, DTypeSet accepted,
                Function function) {
  CheckDType(dtype, accepted);
  return Map(types, dtype, {&self}, function);
}

template <typename Function>
Tensor MapInexact(const Tensor& self, Function function) {
  return MapUnary(kOnInexact, self, InexactType(self.dtype()), kNumbers, function);
}

// Applies Function to doubles and to `Others`, and its vector form to float32.
template <MathFunction kFunction, typename... Others, typename Function>
Tensor MapMath(const Tensor& self, Function /*function*/) {
  static constexpr SpanKernel kKernels[] = {{DType::kFloat32, DType::kFloat32,
                                             [](void* const* spans, int64_t count) {
                                               ApplyToFloats(
                                                   kFunction, [](float x) { return Function()(x); },
                                                   static_cast<const float*>(spans[1]),
                                                   static_cast<float*>(spans[0]), count);
                                             }},
                                            KernelOf<double, 1, Function>(),
                                            KernelOf<Others, 1, Function>()...};
  const DType dtype = InexactType(self.dtype());
  CheckDType(dtype, sizeof...(Others) > 0 ? kFloats | kComplexes : kFloats);
  return RunMap({kKernels, std::size(kKernels)}, dtype, {&self});
}

template <MathFunction kFunction, typename Function>
Tensor MapAnalytic(const Tensor& self, Function function) {
  return MapMath<kFunction, std::complex<float>, std::complex<double>>(self, function);
}

template <MathFunction kFunction, typename Function>
Tensor MapRounding(const Tensor& self, Function function) {
  CheckDType(self.dtype(), kReals);
  return IsInteger(self.dtype()) ? Clone(self) : MapMath<kFunction>(self, function);
}

// The standard library has these four for real numbers alone.
template <typename T>
T PowerOfTwo(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::exp2(x);
  } else {
    return std::exp(x * std::numbers::ln2_v<typename T::value_type>);
  }
}

template <typename T>
T BinaryLog(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::log2(x);
  } else {
    return std::log(x) / std::numbers::ln2_v<typename T::value_type>;
  }
}

template <typename T>
T ExpMinusOne(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::expm1(x);
  } else {
    const auto half_sine = std::sin(x.imag() / 2);
    return {std::expm1(x.real()) * std::cos(x.imag()) - 2 * half_sine * half_sine,
            std::exp(x.real()) * std::sin(x.imag())};
  }
}

template <typename T>
T LogOfOnePlus(T x) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::log1p(x);
  } else {
    const T sum = T{1} + x;
    if (!(std::norm(x) < 0.25)) return std::log(sum);
    return {std::log1p(2 * x.real() + std::norm(x)) / 2, std::arg(sum)};
  }
}

// As std::abs, but without its slow guard against overflow where double precision is guard enough.
template <typename T>
auto Magnitude(T x) {
  if constexpr (std::is_same_v<T, std::complex<float>>) {
    const double square = double{x.real()} * x.real() + double{x.imag()} * x.imag();
    const bool is_infinite = std::isinf(x.real()) || std::isinf(x.imag());
    return is_infinite ? INFINITY : static_cast<float>(std::sqrt(square));
  } else if constexpr (std::is_integral_v<T>) {
    return x < 0 ? -Wrapped(x) : Wrapped(x);
  } else {
    return std::abs(x);
  }
}

}  // namespace

Tensor Negate(const Tensor& self) {
  return MapUnary(kOnNumbers, self, self.dtype(), kNumbers, [](auto x) { return -Wrapped(x); });
}

Tensor Sign(const Tensor& self) {
  return MapUnary(kOnReals, self, self.dtype(), kBools | kReals,
                  []<typename T>(T x) { return (x > 0 ? T{1} : T{0}) - (x < 0 ? T{1} : T{0}); });
}

Tensor BitwiseNot(const Tensor& self) {
  if (IsBool(self.dtype())) return Map(On<bool>(), self.dtype(), {&self}, std::logical_not());
  return MapUnary(kOnIntegers, self, self.dtype(), kIntegers, std::bit_not());
}

Tensor Abs(const Tensor& self) {
  return MapUnary(kOnNumbers, self, self.dtype(), kNumbers, [](auto x) { return Magnitude(x); });
}

Tensor Angle(const Tensor& self) {
  // Unlike other pointwise results, PyTorch's is contiguous for a complex tensor.
  return MapInexact(IsComplex(self.dtype()) ? Contiguous(self) : self, []<typename T>(T x) {
    if constexpr (std::is_floating_point_v<T>) {
      if (std::isnan(x)) return x;
      return x < 0 ? std::numbers::pi_v<T> : T{0};
    } else {
      return std::arg(x);
    }
  });
}

Tensor Ceil(const Tensor& self) {
  return MapRounding<MathFunction::kCeil>(self, [](auto x) { return std::ceil(x); });
}

Tensor Floor(const Tensor& self) {
  return MapRounding<MathFunction::kFloor>(self, [](auto x) { return std::floor(x); });
}

Tensor Round(const Tensor& self) {
  return MapRounding<MathFunction::kRound>(self, [](auto x) { return std::nearbyint(x); });
}

Tensor Trunc(const Tensor& self) {
  return MapRounding<MathFunction::kTrunc>(self, [](auto x) { return std::trunc(x); });
}

Tensor Acos(const Tensor& self) {
  return MapAnalytic<MathFunction::kAcos>(self, [](auto x) { return std::acos(x); });
}

Tensor Acosh(const Tensor& self) {
  return MapAnalytic<MathFunction::kAcosh>(self, [](auto x) { return std::acosh(x); });
}

Tensor Asin(const Tensor& self) {
  return MapAnalytic<MathFunction::kAsin>(self, [](auto x) { return std::asin(x); });
}

Tensor Asinh(const Tensor& self) {
  return MapAnalytic<MathFunction::kAsinh>(self, [](auto x) { return std::asinh(x); });
}

Tensor Atan(const Tensor& self) {
  return MapAnalytic<MathFunction::kAtan>(self, [](auto x) { return std::atan(x); });
}

Tensor Atanh(const Tensor& self) {
  return MapAnalytic<MathFunction::kAtanh>(self, [](auto x) { return std::atanh(x); });
}

Tensor Cos(const Tensor& self) {
  return MapAnalytic<MathFunction::kCos>(self, [](auto x) { return std::cos(x); });
}

Tensor Cosh(const Tensor& self) {
  return MapAnalytic<MathFunction::kCosh>(self, [](auto x) { return std::cosh(x); });
}

Tensor Exp(const Tensor& self) {
  return MapAnalytic<MathFunction::kExp>(self, [](auto x) { return std::exp(x); });
}

Tensor Exp2(const Tensor& self) {
  return MapAnalytic<MathFunction::kExp2>(self, [](auto x) { return PowerOfTwo(x); });
}

Tensor Expm1(const Tensor& self) {
  return MapAnalytic<MathFunction::kExpm1>(self, [](auto x) { return ExpMinusOne(x); });
}

Tensor Log(const Tensor& self) {
  return MapAnalytic<MathFunction::kLog>(self, [](auto x) { return std::log(x); });
}

Tensor Log10(const Tensor& self) {
  return MapAnalytic<MathFunction::kLog10>(self, [](auto x) { return std::log10(x); });
}

Tensor Log1p(const Tensor& self) {
  return MapAnalytic<MathFunction::kLog1p>(self, [](auto x) { return LogOfOnePlus(x); });
}

Tensor Log2(const Tensor& self) {
  return MapAnalytic<MathFunction::kLog2>(self, [](auto x) { return BinaryLog(x); });
}

Tensor Sin(const Tensor& self) {
  return MapAnalytic<MathFunction::kSin>(self, [](auto x) { return std::sin(x); });
}

Tensor Sinh(const Tensor& self) {
  return MapAnalytic<MathFunction::kSinh>(self, [](auto x) { return std::sinh(x); });
}

Tensor Sqrt(const Tensor& self) {
  return MapAnalytic<MathFunction::kSqrt>(self, [](auto x) { return std::sqrt(x); });
}

Tensor Tan(const Tensor& self) {
  return MapAnalytic<MathFunction::kTan>(self, [](auto x) { return std::tan(x); });
}

Tensor Tanh(const Tensor& self) {
  return MapAnalytic<MathFunction::kTanh>(self, [](auto x) { return std::tanh(x); });
}

Tensor Erf(const Tensor& self) {
  return MapMath<MathFunction::kErf>(self, [](auto x) { return std::erf(x); });
}

Tensor Reciprocal(const Tensor& self) {
  return MapInexact(self, []<typename T>(T x) { return T{1} / x; });
}

Tensor ReciprocalSqrt(const Tensor& self) {
  return MapInexact(self, []<typename T>(T x) { return T{1} / std::sqrt(x); });
}

Tensor Conjugate(const Tensor& self) {
  if (!IsComplex(self.dtype())) return self;
  return Map(On<std::complex<float>, std::complex<double>>(), self.dtype(), {&self},
             [](auto x) { return std::conj(x); });
}

}  // namespace aoti::shim::cpu
