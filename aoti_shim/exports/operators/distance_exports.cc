#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/distance/distance.h"

namespace aoti::shim {

// `compute_mode` would trade accuracy for speed. We always subtract the rows.
AOTI_SHIM_OP(aoti_torch_cpu__cdist_forward,
             "aten::_cdist_forward(Tensor x1, Tensor x2, float p, int? compute_mode) -> Tensor",
             AtenTensorHandle x1, AtenTensorHandle x2, double p, const int64_t* /*compute_mode*/,
             AtenTensorHandle* ret0) {
  return CallOp("_cdist_forward", cpu::Cdist, Returns(ret0), x1, x2, p);
}

AOTI_SHIM_OP(aoti_torch_cpu__pdist_forward,
             "aten::_pdist_forward(Tensor self, float p=2.) -> Tensor", AtenTensorHandle self,
             double p, AtenTensorHandle* ret0) {
  return CallOp("_pdist_forward", cpu::Pdist, Returns(ret0), self, p);
}

}  // namespace aoti::shim
