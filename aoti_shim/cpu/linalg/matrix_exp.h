#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// torch.linalg.matrix_exp. The result is contiguous, and all NaN for a matrix that is not finite.
Tensor MatrixExp(const Tensor& a);

}  // namespace aoti::shim::cpu
