#include "aoti_shim/cpu/pointwise/unary.h"

#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/cpu/pointwise/map.h"

namespace aoti::shim::cpu {
namespace {

// Applies `function` to `self` as `dtype`, whose compute type is one of `Types`. A function from
// complex to real numbers gives a real tensor.
template <typename... Types, typename Function>
Tensor Map(const Tensor& self, DType dtype, Function function) {
  CheckDType(dtype, kNumbers);
  const Tensor input = Cast(self, ComputeType(dtype));
  const Tensor result = VisitDTypeIn<Types...>(input.dtype(), [&]<typename T>() {
    using Result = std::invoke_result_t<Function, T>;
    Tensor out = EmptyPointwise(kDTypeOf<Result>, {&self});
    ForEachElement<Result, T>({&out, &input}, [function](Result& y, T x) { y = function(x); });
    return out;
  });
  if (result.dtype() == input.dtype()) return Cast(result, dtype);
  return dtype == DType::kComplex32 ? Cast(result, DType::kFloat16) : result;
}

template <typename Function>
Tensor MapInexact(const Tensor& self, Function function) {
  return Map<float, double, std::complex<float>, std::complex<double>>(
      self, InexactType(self.dtype()), function);
}

// Wraps for the minimum.
int64_t Negated(int64_t x) { return static_cast<int64_t>(-static_cast<uint64_t>(x)); }

}  // namespace

Tensor Negate(const Tensor& self) {
  if (IsIntegerOrBool(self.dtype())) return Map<int64_t>(self, self.dtype(), Negated);
  return MapInexact(self, [](auto x) { return -x; });
}

Tensor Abs(const Tensor& self) {
  if (!IsIntegerOrBool(self.dtype())) return MapInexact(self, [](auto x) { return std::abs(x); });
  return Map<int64_t>(self, self.dtype(), [](int64_t x) { return x < 0 ? Negated(x) : x; });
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

Tensor Cos(const Tensor& self) {
  return MapInexact(self, [](auto x) { return std::cos(x); });
}

Tensor Exp(const Tensor& self) {
  return MapInexact(self, [](auto x) { return std::exp(x); });
}

Tensor Log(const Tensor& self) {
  return MapInexact(self, [](auto x) { return std::log(x); });
}

Tensor Reciprocal(const Tensor& self) {
  return MapInexact(self, []<typename T>(T x) { return T{1} / x; });
}

Tensor ReciprocalSqrt(const Tensor& self) {
  return MapInexact(self, []<typename T>(T x) { return T{1} / std::sqrt(x); });
}

Tensor Sigmoid(const Tensor& self) {
  return MapInexact(self, []<typename T>(T x) { return T{1} / (T{1} + std::exp(-x)); });
}

Tensor Sin(const Tensor& self) {
  return MapInexact(self, [](auto x) { return std::sin(x); });
}

Tensor Sqrt(const Tensor& self) {
  return MapInexact(self, [](auto x) { return std::sqrt(x); });
}

Tensor Tanh(const Tensor& self) {
  return MapInexact(self, [](auto x) { return std::tanh(x); });
}

Tensor Conjugate(const Tensor& self) {
  if (!IsComplex(self.dtype())) return self;
  return Map<std::complex<float>, std::complex<double>>(self, self.dtype(),
                                                        [](auto x) { return std::conj(x); });
}

}  // namespace aoti::shim::cpu
