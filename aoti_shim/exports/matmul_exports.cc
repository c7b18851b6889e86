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

// out = a b + c d
AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch__mm_plus_mm_out, AtenTensorHandle out,
                   AtenTensorHandle a, AtenTensorHandle b, AtenTensorHandle c, AtenTensorHandle d) {
  return Guard("mm_plus_mm", [&] {
    const Tensor& result = Unwrap(out);
    cpu::MmOut(result, Unwrap(a), Unwrap(b));
    cpu::AddmmOut(result, result, Unwrap(c), Unwrap(d), 1, 1);
  });
}

}  // namespace aoti::shim
