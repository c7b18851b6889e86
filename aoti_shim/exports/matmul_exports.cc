#include "aoti_shim/cpu/gemm/matmul.h"
#include "aoti_shim/exports/adapter.h"

namespace aoti::shim {

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cpu_mm_out, AtenTensorHandle out,
                   AtenTensorHandle self, AtenTensorHandle mat2) {
  return CallOp("mm", cpu::MmOut, Returns(), out, self, mat2);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cpu_addmm_out, AtenTensorHandle out,
                   AtenTensorHandle self, AtenTensorHandle mat1, AtenTensorHandle mat2, double beta,
                   double alpha) {
  return CallOp("addmm", cpu::AddmmOut, Returns(), out, self, mat1, mat2, beta, alpha);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cpu_bmm_out, AtenTensorHandle out,
                   AtenTensorHandle self, AtenTensorHandle mat2) {
  return CallOp("bmm", cpu::BmmOut, Returns(), out, self, mat2);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cpu_baddbmm_out, AtenTensorHandle out,
                   AtenTensorHandle self, AtenTensorHandle batch1, AtenTensorHandle batch2,
                   double beta, double alpha) {
  return CallOp("baddbmm", cpu::BaddbmmOut, Returns(), out, self, batch1, batch2, beta, alpha);
}

}  // namespace aoti::shim
