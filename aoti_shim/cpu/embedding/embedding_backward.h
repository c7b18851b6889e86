// The gradients of embeddings. With `by_frequency`, each row's is divided by how often the indices
// name that row.
#pragma once

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/embedding/embedding_bag.h"

namespace aoti::shim::cpu {

Tensor EmbeddingBackward(const Tensor& grad, const Tensor& indices, int64_t num_weights,
                         int64_t padding_idx, bool by_frequency);

// The bag of each index: `offset_to_bag`, unless EmbeddingBag left that empty.
Tensor BagOfEachIndex(const Tensor& indices, const Tensor& offsets, const Tensor& offset_to_bag);

// The gradient of the weight. The third to fifth arguments are what EmbeddingBag returned.
Tensor EmbeddingBagBackward(const Tensor& grad, const Tensor& indices, const Tensor& offset_to_bag,
                            const Tensor& bag_sizes, const Tensor& max_indices, int64_t num_weights,
                            bool by_frequency, int64_t mode, const Tensor& per_sample_weights,
                            int64_t padding_idx);

Tensor PerSampleWeightsBackward(const Tensor& grad, const Tensor& weight, const Tensor& indices,
                                const Tensor& offsets, const Tensor& offset_to_bag, int64_t mode,
                                int64_t padding_idx);

}  // namespace aoti::shim::cpu
