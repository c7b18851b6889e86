// Pointwise operators on one tensor.
#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

Tensor Negate(const Tensor& self);

// These give a real result for a complex tensor.
Tensor Abs(const Tensor& self);
Tensor Angle(const Tensor& self);

// These turn bools and integers into float32, as Angle does.
Tensor Cos(const Tensor& self);
Tensor Exp(const Tensor& self);
Tensor Log(const Tensor& self);
Tensor Reciprocal(const Tensor& self);
Tensor ReciprocalSqrt(const Tensor& self);
Tensor Sigmoid(const Tensor& self);
Tensor Sin(const Tensor& self);
Tensor Sqrt(const Tensor& self);
Tensor Tanh(const Tensor& self);

// Tensors have no lazy conjugate bit, so this computes a complex tensor's conjugate at once.
Tensor Conjugate(const Tensor& self);

}  // namespace aoti::shim::cpu
