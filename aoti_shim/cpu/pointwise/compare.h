// Pointwise comparison and choice. Operands are broadcast and promoted.
#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

Tensor Equal(const Tensor& self, const Tensor& other);
Tensor NotEqual(const Tensor& self, const Tensor& other);

// `self` where `condition` holds, and `other` elsewhere.
Tensor Where(const Tensor& condition, const Tensor& self, const Tensor& other);

}  // namespace aoti::shim::cpu
