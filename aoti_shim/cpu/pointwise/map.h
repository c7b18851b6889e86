// What every pointwise operator shares: broadcasting, casts and the result's strides.
#pragma once

#include <aoti/span.h>

#include <cstdint>
#include <type_traits>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/tensor.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {

// An uninitialised tensor of the inputs' broadcast sizes, with the strides that
// PyTorch gives a pointwise result: in the order of the inputs' own, where an
// earlier input overrules a later one.
Tensor EmptyPointwise(DType dtype, Span<const Tensor*> inputs);

// Converts `a` and `b` to `dtype` and returns a result of that dtype. The tensors
// that `kernel` gets are of one shape, and of ComputeType(dtype).
Tensor MapBinary(const Tensor& a, const Tensor& b, DType dtype,
                 FunctionRef<void(const Tensor& out, const Tensor& a, const Tensor& b)> kernel);

// T, or for an integer the type in which overflow wraps.
template <typename T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;

// The loop of a MapBinary kernel.
template <typename T, typename Function>
void ApplyBinary(const Tensor& out, const Tensor& a, const Tensor& b, Function function) {
  ForEachElement<T, T, T>({&out, &a, &b}, [function](T& z, T x, T y) { z = function(x, y); });
}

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
