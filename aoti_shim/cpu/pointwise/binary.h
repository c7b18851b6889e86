// Pointwise operators on two tensors, which are broadcast and promoted.
#pragma once

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

Tensor BitwiseAnd(const Tensor& self, const Tensor& other);
Tensor BitwiseOr(const Tensor& self, const Tensor& other);

// A negative or too large count shifts every bit out.
Tensor BitwiseLeftShift(const Tensor& self, const Tensor& other);
Tensor BitwiseRightShift(const Tensor& self, const Tensor& other);

// Rounds toward minus infinity. Throws if an integer is divided by zero.
Tensor FloorDivide(const Tensor& self, const Tensor& other);

Tensor Gcd(const Tensor& self, const Tensor& other);

Tensor Multiply(const Tensor& self, const Tensor& other);

// Bools and integers become float32.
Tensor Divide(const Tensor& self, const Tensor& other);

// self + alpha * other, and self - alpha * other.
Tensor Add(const Tensor& self, const Tensor& other, Number alpha);
Tensor Subtract(const Tensor& self, const Tensor& other, Number alpha);

}  // namespace aoti::shim::cpu
