#pragma once

#include <array>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// The gradients of the query, the key and the value of FlashAttention, which gave `out` and
// `logsumexp`. It recomputes the weights a block at a time, so its memory is linear in the lengths.
std::array<Tensor, 3> FlashAttentionBackward(const Tensor& grad, const Tensor& query,
                                             const Tensor& key, const Tensor& value,
                                             const Tensor& out, const Tensor& logsumexp,
                                             double dropout, bool causal, const Tensor& mask,
                                             std::optional<double> scale);

}  // namespace aoti::shim::cpu
