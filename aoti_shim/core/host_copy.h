#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim {

// Copies between host tensors of equal sizes that do not overlap, converting
// the dtype as PyTorch does. Operators call Copy() from copy.h.
void CopyOnHost(const Tensor& destination, const Tensor& source);

}  // namespace aoti::shim
