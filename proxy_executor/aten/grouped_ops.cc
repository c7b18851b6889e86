#include "aoti_shim/cpu/grouped/grouped_mm.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_OPS(ops) {
  // Not PyTorch's, but transformers puts it in every mixture of experts that is not bfloat16.
  ops.Def<cpu::ApplyExperts>("transformers::grouped_mm_fallback",
                             "(Tensor input, Tensor weight, Tensor offs) -> Tensor");
}

}  // namespace aoti::proxy
