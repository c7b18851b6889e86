#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::runner {

// Whether some byte belongs to an element of each. Tensors that only interleave, as two columns of
// a matrix do, share none. It reads no element.
bool ShareMemory(const shim::Tensor& a, const shim::Tensor& b);

}  // namespace aoti::runner
