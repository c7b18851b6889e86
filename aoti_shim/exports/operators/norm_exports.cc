#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/norm/rms_norm.h"

namespace aoti::shim {

AOTI_SHIM_OP(aoti_torch_cpu__fused_rms_norm,
             "aten::_fused_rms_norm(Tensor input, int[] normalized_shape, Tensor? weight, float? "
             "eps) -> (Tensor, Tensor)",
             AtenTensorHandle input, const int64_t* normalized_shape, int64_t normalized_shape_len,
             const AtenTensorHandle* weight, const double* eps, AtenTensorHandle* ret0,
             AtenTensorHandle* ret1) {
  return CallOp("_fused_rms_norm", cpu::RmsNorm, Returns(ret0, ret1), input,
                IntList{normalized_shape, normalized_shape_len}, weight, eps);
}

}  // namespace aoti::shim
