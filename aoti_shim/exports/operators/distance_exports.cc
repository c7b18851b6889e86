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

AOTI_SHIM_OP(aoti_torch_cpu__cdist_backward,
             "aten::_cdist_backward(Tensor grad_output, Tensor x1, Tensor x2, float p, Tensor "
             "cdist) -> Tensor",
             AtenTensorHandle grad_output, AtenTensorHandle x1, AtenTensorHandle x2, double p,
             AtenTensorHandle cdist, AtenTensorHandle* ret0) {
  return CallOp("_cdist_backward", cpu::CdistBackward, Returns(ret0), grad_output, x1, x2, p,
                cdist);
}

AOTI_SHIM_OP(
    aoti_torch_cpu__pdist_backward,
    "aten::_pdist_backward(Tensor grad_output, Tensor self, float p, Tensor pdist) -> Tensor",
    AtenTensorHandle grad_output, AtenTensorHandle self, double p, AtenTensorHandle pdist,
    AtenTensorHandle* ret0) {
  return CallOp("_pdist_backward", cpu::PdistBackward, Returns(ret0), grad_output, self, p, pdist);
}

}  // namespace aoti::shim
