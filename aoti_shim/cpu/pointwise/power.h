// Powers.
#pragma once

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// An integer to a negative integer power is truncated toward zero.
Tensor Power(const Tensor& self, const Tensor& exponent);

// Throws for integers to a negative integer power.
Tensor PowerOfTensor(const Tensor& self, Number exponent);

Tensor PowerOfNumber(Number base, const Tensor& exponent);

}  // namespace aoti::shim::cpu
