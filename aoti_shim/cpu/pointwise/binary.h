// Pointwise operators on two tensors, which are broadcast and promoted.
#pragma once

#include <optional>
#include <string_view>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

Tensor BitwiseAnd(const Tensor& self, const Tensor& other);
Tensor BitwiseOr(const Tensor& self, const Tensor& other);
Tensor BitwiseXor(const Tensor& self, const Tensor& other);

// A negative or too large count shifts every bit out.
Tensor BitwiseLeftShift(const Tensor& self, const Tensor& other);
Tensor BitwiseRightShift(const Tensor& self, const Tensor& other);

// Rounds toward minus infinity. Throws if an integer is divided by zero.
Tensor FloorDivide(const Tensor& self, const Tensor& other);
// `mode` is "floor" or "trunc". Without one it is Divide.
Tensor DivideRounding(const Tensor& self, const Tensor& other,
                      std::optional<std::string_view> mode);
// What remains of a division, with the sign of `self`, and with that of `other`.
Tensor Fmod(const Tensor& self, const Tensor& other);
Tensor Remainder(const Tensor& self, const Tensor& other);

Tensor Gcd(const Tensor& self, const Tensor& other);

Tensor Multiply(const Tensor& self, const Tensor& other);

// Bools and integers become float32.
Tensor Divide(const Tensor& self, const Tensor& other);
Tensor Atan2(const Tensor& self, const Tensor& other);
// self * 2^other
Tensor Ldexp(const Tensor& self, const Tensor& other);

// self + alpha * other, and self - alpha * other.
Tensor Add(const Tensor& self, const Tensor& other, Number alpha);
Tensor Subtract(const Tensor& self, const Tensor& other, Number alpha);

// self + value * first * second, and self + value * first / second.
Tensor AddProduct(const Tensor& self, const Tensor& first, const Tensor& second, Number value);
Tensor AddQuotient(const Tensor& self, const Tensor& first, const Tensor& second, Number value);

}  // namespace aoti::shim::cpu
