#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/grouped/grouped_mm.h"

namespace aoti::shim {

AOTI_SHIM_OP(aoti_torch_cpu__grouped_mm,
             "aten::_grouped_mm(Tensor self, Tensor mat2, Tensor? offs=None, Tensor? bias=None, "
             "ScalarType? out_dtype=None) -> Tensor",
             AtenTensorHandle self, AtenTensorHandle mat2, AtenTensorHandle* offs,
             AtenTensorHandle* bias, int32_t* out_dtype, AtenTensorHandle* ret0) {
  return CallOp("_grouped_mm", cpu::GroupedMm, Returns(ret0), self, mat2, offs, bias,
                OptionalDTypeCode{out_dtype});
}

}  // namespace aoti::shim
