#include <vector>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/gemm/matmul.h"
#include "aoti_shim/cuda/matmul.h"

namespace aoti::shim {

AOTI_SHIM_OP(aoti_torch_cpu_mm_out,
             "aten::mm.out(Tensor self, Tensor mat2, *, Tensor(a!) out) -> Tensor(a!)",
             AtenTensorHandle out, AtenTensorHandle self, AtenTensorHandle mat2) {
  return CallOp("mm", cpu::MmOut, Returns(), Out{out}, self, mat2);
}

AOTI_SHIM_OP(aoti_torch_cpu_addmm_out,
             "aten::addmm.out(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar "
             "alpha=1, Tensor(a!) out) -> Tensor(a!)",
             AtenTensorHandle out, AtenTensorHandle self, AtenTensorHandle mat1,
             AtenTensorHandle mat2, double beta, double alpha) {
  return CallOp("addmm", cpu::AddmmOut, Returns(), Out{out}, self, mat1, mat2, beta, alpha);
}

AOTI_SHIM_OP(aoti_torch_cpu_bmm_out,
             "aten::bmm.out(Tensor self, Tensor mat2, *, Tensor(a!) out) -> Tensor(a!)",
             AtenTensorHandle out, AtenTensorHandle self, AtenTensorHandle mat2) {
  return CallOp("bmm", cpu::BmmOut, Returns(), Out{out}, self, mat2);
}

AOTI_SHIM_OP(aoti_torch_cpu_baddbmm_out,
             "aten::baddbmm.out(Tensor self, Tensor batch1, Tensor batch2, *, Scalar beta=1, "
             "Scalar alpha=1, Tensor(a!) out) -> Tensor(a!)",
             AtenTensorHandle out, AtenTensorHandle self, AtenTensorHandle batch1,
             AtenTensorHandle batch2, double beta, double alpha) {
  return CallOp("baddbmm", cpu::BaddbmmOut, Returns(), Out{out}, self, batch1, batch2, beta, alpha);
}

// out = a b + c d
AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch__mm_plus_mm_out, AtenTensorHandle out,
                   AtenTensorHandle a, AtenTensorHandle b, AtenTensorHandle c, AtenTensorHandle d) {
  const auto op = [](const Tensor& result, const Tensor& left, const Tensor& right,
                     const Tensor& other_left, const Tensor& other_right) {
    if (result.device().type == DeviceType::kCuda) {
      cuda::MmOut(result, left, right);
      return cuda::AddmmOut(result, result, other_left, other_right, 1, 1);
    }
    RequireHost(std::vector{left, right, other_left, other_right});
    cpu::MmOut(result, left, right);
    cpu::AddmmOut(result, result, other_left, other_right, 1, 1);
  };
  return CallDeviceOp("mm_plus_mm", op, Returns(), Out{out}, a, b, c, d);
}

}  // namespace aoti::shim
