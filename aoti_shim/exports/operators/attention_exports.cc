#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/attention/attention.h"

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

}  // namespace aoti::shim
