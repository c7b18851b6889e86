// The attention of c_shim_cuda.h.

#include <cstdint>
#include <initializer_list>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cuda/attention.h"

namespace aoti::shim {
namespace {

// For arguments that no kernel here reads.
AOTITorchError RefuseAny(const char* name, std::initializer_list<const AtenTensorHandle*> tensors,
                         bool wants_debug_mask) {
  return Guard(name, [&] {
    if (wants_debug_mask) Fail(ErrorCode::kUnsupported, "a debug mask is not supported");
    for (const AtenTensorHandle* tensor : tensors) {
      if (!Decode(tensor).defined()) continue;
      Fail(
          ErrorCode::kUnsupported,
          "packed sequences, paged keys and ALiBi slopes are not supported; pad the sequences, and "
          "pass a mask to scaled_dot_product_attention");
    }
  });
}

// After a call that succeeded, returns the lengths of the query and the key, which lie along
// `axis`.
AOTITorchError WithLengths(AOTITorchError status, AtenTensorHandle query, AtenTensorHandle key,
                           int64_t axis, int64_t* queries, int64_t* keys) {
  if (status != kSuccess) return status;
  if (queries != nullptr) *queries = Slot(query).size(axis);
  if (keys != nullptr) *keys = Slot(key).size(axis);
  return kSuccess;
}

// Results that are None. Compiled code asks for none of them.
void SetNull(std::initializer_list<AtenTensorHandle*> results) {
  for (AtenTensorHandle* result : results) {
    if (result != nullptr) *result = nullptr;
  }
}

}  // namespace

AOTI_SHIM_OP(aoti_torch_cuda__scaled_dot_product_flash_attention,
             "aten::_scaled_dot_product_flash_attention(Tensor query, Tensor key, Tensor value, "
             "float dropout_p=0., bool is_causal=False, bool return_debug_mask=False, *, float? "
             "scale=None) -> (Tensor output, Tensor logsumexp, Tensor cum_seq_q, Tensor cum_seq_k, "
             "SymInt max_q, SymInt max_k, Tensor rng_state, Tensor unused, Tensor debug_attn_mask)",
             AtenTensorHandle query, AtenTensorHandle key, AtenTensorHandle value, double dropout,
             int32_t causal, int32_t return_debug_mask, double* scale, AtenTensorHandle* out,
             AtenTensorHandle* logsumexp, AtenTensorHandle* query_starts,
             AtenTensorHandle* key_starts, int64_t* queries, int64_t* keys, AtenTensorHandle* seed,
             AtenTensorHandle* offset, AtenTensorHandle* debug_mask) {
  constexpr const char* kName = "_scaled_dot_product_flash_attention";
  if (RefuseAny(kName, {}, return_debug_mask != 0) != kSuccess) return kFailure;
  SetNull({query_starts, key_starts});
  return WithLengths(
      CallDeviceOp(kName, cuda::FlashAttention, Returns(out, logsumexp, seed, offset, debug_mask),
                   query, key, value, dropout, causal != 0, scale),
      query, key, 2, queries, keys);
}

AOTI_SHIM_OP(
    aoti_torch_cuda__scaled_dot_product_efficient_attention,
    "aten::_scaled_dot_product_efficient_attention(Tensor query, Tensor key, Tensor value, Tensor? "
    "attn_bias, bool compute_log_sumexp, float dropout_p=0., bool is_causal=False, *, float? "
    "scale=None) -> (Tensor output, Tensor log_sumexp, Tensor philox_seed, Tensor philox_offset)",
    AtenTensorHandle query, AtenTensorHandle key, AtenTensorHandle value, AtenTensorHandle* bias,
    int32_t with_logsumexp, double dropout, int32_t causal, double* scale, AtenTensorHandle* out,
    AtenTensorHandle* logsumexp, AtenTensorHandle* seed, AtenTensorHandle* offset) {
  return CallDeviceOp("_scaled_dot_product_efficient_attention", cuda::EfficientAttention,
                      Returns(out, logsumexp, seed, offset), query, key, value, bias,
                      with_logsumexp != 0, dropout, causal != 0, scale);
}

AOTI_SHIM_OP(aoti_torch_cuda__scaled_dot_product_cudnn_attention,
             "aten::_scaled_dot_product_cudnn_attention(Tensor query, Tensor key, Tensor value, "
             "Tensor? attn_bias, bool compute_log_sumexp, float dropout_p=0., bool "
             "is_causal=False, bool return_debug_mask=False, *, float? scale=None) -> (Tensor "
             "output, Tensor logsumexp, Tensor cum_seq_q, Tensor cum_seq_k, SymInt max_q, SymInt "
             "max_k, Tensor philox_seed, Tensor philox_offset, Tensor debug_attn_mask)",
             AtenTensorHandle query, AtenTensorHandle key, AtenTensorHandle value,
             AtenTensorHandle* bias, int32_t with_logsumexp, double dropout, int32_t causal,
             int32_t return_debug_mask, double* scale, AtenTensorHandle* out,
             AtenTensorHandle* logsumexp, AtenTensorHandle* query_starts,
             AtenTensorHandle* key_starts, int64_t* queries, int64_t* keys, AtenTensorHandle* seed,
             AtenTensorHandle* offset, AtenTensorHandle* debug_mask) {
  constexpr const char* kName = "_scaled_dot_product_cudnn_attention";
  if (RefuseAny(kName, {}, return_debug_mask != 0) != kSuccess) return kFailure;
  SetNull({query_starts, key_starts, debug_mask});
  return WithLengths(
      CallDeviceOp(kName, cuda::CudnnAttention, Returns(out, logsumexp, seed, offset), query, key,
                   value, bias, with_logsumexp != 0, dropout, causal != 0, scale),
      query, key, 2, queries, keys);
}

AOTI_SHIM_OP(
    aoti_torch_cuda__flash_attention_forward_v2,
    "aten::_flash_attention_forward(Tensor query, Tensor key, Tensor value, Tensor? cum_seq_q, "
    "Tensor? cum_seq_k, SymInt max_q, SymInt max_k, float dropout_p, bool is_causal, bool "
    "return_debug_mask, *, float? scale=None, SymInt? window_size_left=None, SymInt? "
    "window_size_right=None, Tensor? seqused_k=None, Tensor? alibi_slopes=None, Tensor? "
    "block_table=None, int? num_splits=None) -> (Tensor output, Tensor softmax_logsumexp, Tensor "
    "rng_state, Tensor unused, Tensor debug_attn_mask)",
    AtenTensorHandle query, AtenTensorHandle key, AtenTensorHandle value,
    AtenTensorHandle* query_starts, AtenTensorHandle* key_starts, int64_t /*max_queries*/,
    int64_t /*max_keys*/, double dropout, int32_t causal, int32_t return_debug_mask, double* scale,
    int64_t* window_left, int64_t* window_right, AtenTensorHandle* keys_used,
    AtenTensorHandle* slopes, AtenTensorHandle* block_table, int64_t* /*splits*/,
    AtenTensorHandle* out, AtenTensorHandle* logsumexp, AtenTensorHandle* seed,
    AtenTensorHandle* offset, AtenTensorHandle* debug_mask) {
  constexpr const char* kName = "_flash_attention_forward";
  if (RefuseAny(kName, {query_starts, key_starts, keys_used, slopes, block_table},
                return_debug_mask != 0) != kSuccess) {
    return kFailure;
  }
  return CallDeviceOp(kName, cuda::FlashAttentionForward,
                      Returns(out, logsumexp, seed, offset, debug_mask), query, key, value, dropout,
                      causal != 0, scale, window_left, window_right);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cuda__flash_attention_forward, AtenTensorHandle query,
                   AtenTensorHandle key, AtenTensorHandle value, AtenTensorHandle* query_starts,
                   AtenTensorHandle* key_starts, int64_t max_queries, int64_t max_keys,
                   double dropout, int32_t causal, int32_t return_debug_mask, double* scale,
                   int64_t* window_left, int64_t* window_right, AtenTensorHandle* keys_used,
                   AtenTensorHandle* slopes, AtenTensorHandle* out, AtenTensorHandle* logsumexp,
                   AtenTensorHandle* seed, AtenTensorHandle* offset, AtenTensorHandle* debug_mask) {
  return aoti_torch_cuda__flash_attention_forward_v2(
      query, key, value, query_starts, key_starts, max_queries, max_keys, dropout, causal,
      return_debug_mask, scale, window_left, window_right, keys_used, slopes, nullptr, nullptr, out,
      logsumexp, seed, offset, debug_mask);
}

AOTI_SHIM_OP(
    aoti_torch_cuda__efficient_attention_forward,
    "aten::_efficient_attention_forward(Tensor query, Tensor key, Tensor value, Tensor? bias, "
    "Tensor? cu_seqlens_q, Tensor? cu_seqlens_k, SymInt? max_seqlen_q, SymInt? max_seqlen_k, float "
    "dropout_p, int custom_mask_type, bool compute_log_sumexp=False, *, float? scale=None, Tensor? "
    "seqlen_k=None, int? window_size=None) -> (Tensor output, Tensor logsumexp, Tensor "
    "philox_seed, Tensor philox_offset, SymInt max_seqlen_batch_q, SymInt max_seqlen_batch_k)",
    AtenTensorHandle query, AtenTensorHandle key, AtenTensorHandle value, AtenTensorHandle* bias,
    AtenTensorHandle* query_starts, AtenTensorHandle* key_starts, int64_t* /*max_queries*/,
    int64_t* /*max_keys*/, double dropout, int64_t mask_type, int32_t with_logsumexp, double* scale,
    AtenTensorHandle* keys_used, int64_t* window, AtenTensorHandle* out,
    AtenTensorHandle* logsumexp, AtenTensorHandle* seed, AtenTensorHandle* offset, int64_t* queries,
    int64_t* keys) {
  constexpr const char* kName = "_efficient_attention_forward";
  if (RefuseAny(kName, {query_starts, key_starts, keys_used}, false) != kSuccess) return kFailure;
  return WithLengths(
      CallDeviceOp(kName, cuda::EfficientAttentionForward, Returns(out, logsumexp, seed, offset),
                   query, key, value, bias, dropout, mask_type, with_logsumexp != 0, scale, window),
      query, key, 1, queries, keys);
}

}  // namespace aoti::shim
