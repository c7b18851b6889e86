// Pointwise operators on one tensor.
#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

Tensor Negate(const Tensor& self);
Tensor Sign(const Tensor& self);
Tensor BitwiseNot(const Tensor& self);

// These give a real result for a complex tensor.
Tensor Abs(const Tensor& self);
Tensor Angle(const Tensor& self);

// These copy integers. Round takes a half to the even neighbour.
Tensor Ceil(const Tensor& self);
Tensor Floor(const Tensor& self);
Tensor Round(const Tensor& self);
Tensor Trunc(const Tensor& self);

// These turn bools and integers into float32, as Angle does.
Tensor Acos(const Tensor& self);
Tensor Acosh(const Tensor& self);
Tensor Asin(const Tensor& self);
Tensor Asinh(const Tensor& self);
Tensor Atan(const Tensor& self);
Tensor Atanh(const Tensor& self);
Tensor Cos(const Tensor& self);
Tensor Cosh(const Tensor& self);
Tensor Erf(const Tensor& self);
Tensor Exp(const Tensor& self);
Tensor Exp2(const Tensor& self);
Tensor Expm1(const Tensor& self);
Tensor Log(const Tensor& self);
Tensor Log10(const Tensor& self);
Tensor Log1p(const Tensor& self);
Tensor Log2(const Tensor& self);
Tensor Reciprocal(const Tensor& self);
Tensor ReciprocalSqrt(const Tensor& self);
Tensor Sin(const Tensor& self);
Tensor Sinh(const Tensor& self);
Tensor Sqrt(const Tensor& self);
Tensor Tan(const Tensor& self);
Tensor Tanh(const Tensor& self);

// Tensors have no lazy conjugate bit, so this computes a complex tensor's conjugate at once.
Tensor Conjugate(const Tensor& self);

}  // namespace aoti::shim::cpu
