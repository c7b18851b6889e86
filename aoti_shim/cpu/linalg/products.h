// Products that reduce to those of //aoti_shim/cpu/gemm.
#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// torch.matmul: a vector counts as one row on the left and one column on the right,
// and the dimensions before the last two broadcast. The result is contiguous.
Tensor Matmul(const Tensor& self, const Tensor& other);

}  // namespace aoti::shim::cpu
