// PyTorch's entry points for attention on a CUDA device. One kernel serves them all, in float32,
// float16 and bfloat16. They differ in their masks, and in the shapes and strides of their results.
//
// Each returns the output, the log-sum-exp of each query's scores, and placeholders for what only
// dropout and a backward pass would read. Dropout is refused.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cuda {

// These take [batch, heads, length, features]. The keys may have fewer heads than the queries.

// _scaled_dot_product_flash_attention. A causal mask ends at the last key.
std::array<Tensor, 5> FlashAttention(const Tensor& query, const Tensor& key, const Tensor& value,
                                     double dropout, bool causal, std::optional<double> scale);

// _scaled_dot_product_efficient_attention. A causal mask starts at the first key.
std::array<Tensor, 4> EfficientAttention(const Tensor& query, const Tensor& key,
                                         const Tensor& value, const Tensor& bias,
                                         bool with_logsumexp, double dropout, bool causal,
                                         std::optional<double> scale);

// _scaled_dot_product_cudnn_attention, with the same mask.
std::array<Tensor, 4> CudnnAttention(const Tensor& query, const Tensor& key, const Tensor& value,
                                     const Tensor& bias, bool with_logsumexp, double dropout,
                                     bool causal, std::optional<double> scale);

// These take [batch, length, heads, features].

// _flash_attention_forward. A window's side that is absent or negative has no limit.
std::array<Tensor, 5> FlashAttentionForward(const Tensor& query, const Tensor& key,
                                            const Tensor& value, double dropout, bool causal,
                                            std::optional<double> scale,
                                            std::optional<int64_t> window_left,
                                            std::optional<int64_t> window_right);

// _efficient_attention_forward. `mask_type` is 0 for none, 1 for a causal mask that starts at the
// first key, and 2 for one that ends at the last. A window counts the query's own key.
std::array<Tensor, 4> EfficientAttentionForward(const Tensor& query, const Tensor& key,
                                                const Tensor& value, const Tensor& bias,
                                                double dropout, int64_t mask_type,
                                                bool with_logsumexp, std::optional<double> scale,
                                                std::optional<int64_t> window);

}  // namespace aoti::shim::cuda
