#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// The row of the matrix `weight` for each of `indices`.
Tensor Embedding(const Tensor& weight, const Tensor& indices);

// Scales down each row that `indices` names and whose norm exceeds `max_norm`. Returns `self`.
Tensor EmbeddingRenormInPlace(const Tensor& self, const Tensor& indices, double max_norm,
                              double norm_type);

}  // namespace aoti::shim::cpu
