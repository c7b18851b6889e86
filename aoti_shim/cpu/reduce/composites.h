// Reductions that take several steps.
#pragma once

#include <array>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

Tensor LogSumExp(const Tensor& self, IntSpan dims, bool keepdim);

// `directions`, scaled to have the norms `lengths` in each slice along `dim`, and the norms that
// it had.
std::array<Tensor, 2> WeightNorm(const Tensor& directions, const Tensor& lengths, int64_t dim);

}  // namespace aoti::shim::cpu
