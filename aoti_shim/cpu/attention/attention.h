#pragma once

#include <array>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// PyTorch's _scaled_dot_product_flash_attention_for_cpu: returns the attention
// and its logsumexp, with PyTorch's strides.
//
// `query` is [batch, heads, queries, features]. `key` and `value` are [batch,
// groups, keys, features], where consecutive heads share a group. `mask` may be
// undefined; it has rank 2 or 4, is broadcast, and is added to the scores.
// `scale` defaults to 1 / sqrt(features). `dropout` must be 0.
std::array<Tensor, 2> FlashAttention(const Tensor& query, const Tensor& key, const Tensor& value,
                                     double dropout, bool causal, const Tensor& mask,
                                     std::optional<double> scale);

}  // namespace aoti::shim::cpu
