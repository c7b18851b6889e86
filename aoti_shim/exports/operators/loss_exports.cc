#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/loss/margin.h"

namespace aoti::shim {

AOTI_SHIM_OP(aoti_torch_cpu_soft_margin_loss_backward,
             "aten::soft_margin_loss_backward(Tensor grad_output, Tensor self, Tensor target, int "
             "reduction) -> Tensor",
             AtenTensorHandle grad_output, AtenTensorHandle self, AtenTensorHandle target,
             int64_t reduction, AtenTensorHandle* ret0) {
  return CallOp("soft_margin_loss_backward", cpu::SoftMarginLossBackward, Returns(ret0),
                grad_output, self, target, reduction);
}

}  // namespace aoti::shim
