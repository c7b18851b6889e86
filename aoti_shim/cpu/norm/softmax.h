// Softmax along one dimension. Results are contiguous.
#pragma once

#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// `half_to_float` must be false, as it must in PyTorch on a CPU.
Tensor Softmax(const Tensor& self, int64_t dim, bool half_to_float);
Tensor LogSoftmax(const Tensor& self, int64_t dim, bool half_to_float);

// Converts to `dtype` first, and gives zeros for a lane that is all minus infinity.
Tensor SafeSoftmax(const Tensor& self, int64_t dim, std::optional<DType> dtype);

}  // namespace aoti::shim::cpu
