// What every pointwise operator shares: broadcasting, casts and the result's strides.
#pragma once

#include <aoti/span.h>

#include <cmath>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/pointwise/spans.h"

namespace aoti::shim::cpu {

// An uninitialised tensor of the inputs' broadcast sizes, with the strides that
// PyTorch gives a pointwise result: in the order of the inputs' own, where an
// earlier input overrules a later one.
Tensor EmptyPointwise(DType dtype, Span<const Tensor*> inputs);

inline constexpr On<int64_t> kOnIntegers;
inline constexpr On<float, double> kOnFloats;
inline constexpr On<float, double, int64_t> kOnReals;
inline constexpr On<float, double, std::complex<float>, std::complex<double>> kOnInexact;
inline constexpr On<float, double, std::complex<float>, std::complex<double>, int64_t> kOnNumbers;

// Broadcasts `inputs`, rounds them to `dtype`, and runs the kernel for that. It gets `parameters`
// as further inputs, unrounded. A result of the kernel's own input type is returned as `dtype`.
Tensor RunMap(Span<SpanKernel> kernels, DType dtype, Span<const Tensor*> inputs,
              Span<double> parameters = {});

// RunMap for a lambda that captures nothing:
//
//   Map(kOnFloats, x.dtype(), {&x, &y}, [](auto a, auto b) { return a * b; });
template <typename Types, size_t kInputs, typename Function>
Tensor Map(Types types, DType dtype, const Tensor* const (&inputs)[kInputs], Function function) {
  return RunMap(KernelsOf<kInputs>(types, function), dtype, {inputs, kInputs});
}

template <typename Types, size_t kInputs, size_t kParameters, typename Function>
Tensor Map(Types types, DType dtype, const Tensor* const (&inputs)[kInputs],
           const double (&parameters)[kParameters], Function function) {
  return RunMap(KernelsOf<kInputs + kParameters>(types, function), dtype, {inputs, kInputs},
                {parameters, kParameters});
}

// T, or for an integer the type in which overflow wraps.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

template <typename T>
Wrapping<T> Wrapped(T x) {
  return static_cast<Wrapping<T>>(x);
}

// x * y, without the search for infinities that keeps std::complex's product out of vector code.
template <typename T>
auto Times(T x, T y) {
  if constexpr (std::is_arithmetic_v<T>) {
    return Wrapped(x) * Wrapped(y);
  } else {
    return T(x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real());
  }
}

// These are NaN if either number is.
template <typename T>
T Larger(T x, T y) {
  const T larger = y > x ? y : x;
  return std::is_floating_point_v<T> && std::isnan(y) ? y : larger;
}

template <typename T>
T Smaller(T x, T y) {
  const T smaller = y < x ? y : x;
  return std::is_floating_point_v<T> && std::isnan(y) ? y : smaller;
}

// `self` in its compute type. An operator of several steps starts with this, to round only once.
Tensor Widened(const Tensor& self);

// The dtype that two operands promote to. Throws unless it is `accepted`.
DType CommonType(const Tensor& self, const Tensor& other, DTypeSet accepted);

// The dtype of a result that need not be whole.
constexpr DType InexactType(DType dtype) {
  return IsIntegerOrBool(dtype) ? DType::kFloat32 : dtype;
}

// A tensor of rank 0 that promotes with `partner` as `number` does.
Tensor AsOperand(Number number, const Tensor& partner);

// The form of a binary operator whose second operand is a number.
template <auto kOperator, typename... Rest>
Tensor WithNumber(const Tensor& self, Number other, Rest... rest) {
  return kOperator(self, AsOperand(other, self), rest...);
}

}  // namespace aoti::shim::cpu
