#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cuda {

// As cpu::Multinomial, and from the same generator, though not with the same draws.
Tensor Multinomial(const Tensor& weights, int64_t count, bool replacement);

}  // namespace aoti::shim::cuda
