// Concatenation.
#pragma once

#include <cstdint>
#include <vector>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Promotes the dtypes, and keeps a memory format that all share. A tensor with sizes [0] is
// skipped.
Tensor Cat(const std::vector<Tensor>& tensors, int64_t dim);

}  // namespace aoti::shim::cpu
