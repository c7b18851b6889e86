#pragma once

#include <cstdint>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Draws `count` indices from each row of `weights`, which need not sum to 1. It uses
// Generator::Current() as PyTorch uses its own, so one seed gives the same indices.
Tensor Multinomial(const Tensor& weights, int64_t count, bool replacement);

// All its checks that read no element.
void CheckMultinomial(const Tensor& weights, int64_t count, bool replacement);

}  // namespace aoti::shim::cpu
