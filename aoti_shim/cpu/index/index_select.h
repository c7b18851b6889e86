#pragma once

#include <cstdint>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// The slices of `self` along `dim` that `index` names, in a contiguous tensor.
// Throws for an index that is negative or too large.
Tensor IndexSelect(const Tensor& self, int64_t dim, const Tensor& index);

}  // namespace aoti::shim::cpu
