#pragma once

#include <cstdint>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// The operator behind nn.Bilinear. Gives each operand new dimensions of size 1 at its `expand`,
// multiplies the three, and sums over `sumdim`. Working in slices of `unroll_dim` bounds its
// memory.
Tensor Trilinear(const Tensor& i1, const Tensor& i2, const Tensor& i3, IntSpan expand1,
                 IntSpan expand2, IntSpan expand3, IntSpan sumdim, int64_t unroll_dim);

}  // namespace aoti::shim::cpu
