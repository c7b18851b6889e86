#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/attention/attention.h"
#include "aoti_shim/cpu/attention/attention_backward.h"

namespace aoti::shim {

AOTI_SHIM_OP(aoti_torch_cpu__scaled_dot_product_flash_attention_for_cpu,
             "aten::_scaled_dot_product_flash_attention_for_cpu(Tensor query, Tensor key, Tensor "
             "value, float dropout_p=0., bool is_causal=False, *, Tensor? attn_mask=None, float? "
             "scale=None) -> (Tensor output, Tensor logsumexp)",
             AtenTensorHandle query, AtenTensorHandle key, AtenTensorHandle value, double dropout_p,
             int32_t is_causal, const AtenTensorHandle* attn_mask, const double* scale,
             AtenTensorHandle* ret0, AtenTensorHandle* ret1) {
  return CallOp("_scaled_dot_product_flash_attention_for_cpu", cpu::FlashAttention,
                Returns(ret0, ret1), query, key, value, dropout_p, is_causal != 0, attn_mask,
                scale);
}

AOTI_SHIM_OP(aoti_torch_cpu__scaled_dot_product_flash_attention_for_cpu_backward,
             "aten::_scaled_dot_product_flash_attention_for_cpu_backward(Tensor grad_out, Tensor "
             "query, Tensor key, Tensor value, Tensor out, Tensor logsumexp, float dropout_p, bool "
             "is_causal, *, Tensor? attn_mask=None, float? scale=None) -> (Tensor grad_query, "
             "Tensor grad_key, Tensor grad_value)",
             AtenTensorHandle grad_out, AtenTensorHandle query, AtenTensorHandle key,
             AtenTensorHandle value, AtenTensorHandle out, AtenTensorHandle logsumexp,
             double dropout_p, int32_t is_causal, AtenTensorHandle* attn_mask, double* scale,
             AtenTensorHandle* ret0, AtenTensorHandle* ret1, AtenTensorHandle* ret2) {
  return CallOp("_scaled_dot_product_flash_attention_for_cpu_backward", cpu::FlashAttentionBackward,
                Returns(ret0, ret1, ret2), grad_out, query, key, value, out, logsumexp, dropout_p,
                is_causal != 0, attn_mask, scale);
}

}  // namespace aoti::shim
