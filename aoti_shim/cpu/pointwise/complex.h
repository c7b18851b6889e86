// Builds complex tensors from real ones, and takes them apart.
#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// These broadcast two floating tensors of one dtype.
Tensor Complex(const Tensor& real, const Tensor& imag);
Tensor Polar(const Tensor& magnitude, const Tensor& angle);

// Views. Only Real accepts a tensor that is not complex.
Tensor Real(const Tensor& self);
Tensor Imag(const Tensor& self);

}  // namespace aoti::shim::cpu
