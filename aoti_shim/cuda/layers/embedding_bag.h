#pragma once

#include <array>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/embedding/embedding_bag.h"

namespace aoti::shim::cuda {

// As cpu::EmbeddingBag, but with the records that PyTorch gives on a GPU.
std::array<Tensor, 4> EmbeddingBag(const Tensor& weight, const Tensor& indices,
                                   const Tensor& offsets, const Tensor& per_sample_weights,
                                   const cpu::BagOptions& options);

}  // namespace aoti::shim::cuda
