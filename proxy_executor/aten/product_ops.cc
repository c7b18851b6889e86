// Inductor generates its own calls for real matrices. Complex ones arrive by these names, as do the
// products of op libraries.

#include <vector>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/cpu/gemm/matmul.h"
#include "aoti_shim/cpu/product/products.h"
#include "aoti_shim/cuda/matmul.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

template <auto kProduct>
shim::Tensor Scaled(const shim::Tensor& self, const shim::Tensor& a, const shim::Tensor& b,
                    cpu::Number beta, cpu::Number alpha) {
  return kProduct(self, a, b, beta.ToDouble(), alpha.ToDouble());
}

// PyTorch has these only for GPUs. The operands are widened, which gives its float32 sums.
template <auto kOnCpu, auto kOnCuda>
shim::Tensor ProductAs(const shim::Tensor& a, const shim::Tensor& b, DType dtype,
                       const shim::Tensor& out) {
  const bool widens =
      dtype == DType::kFloat32 && (a.dtype() == DType::kFloat16 || a.dtype() == DType::kBFloat16);
  cpu::Require(a.dtype() == b.dtype() && (dtype == a.dtype() || widens),
               "out_dtype must be that of both operands, or float32 for 16-bit floats; got ", dtype,
               " for ", a, " and ", b);
  if (shim::IsGpu(out.device())) {
    kOnCuda(out, shim::Cast(a, dtype), shim::Cast(b, dtype));
  } else {
    shim::RequireHost(std::vector{a, b});
    kOnCpu(out, shim::Cast(a, dtype), shim::Cast(b, dtype));
  }
  return out;
}

}  // namespace

AOTI_ATEN_OPS(ops) {
  DeviceOpDefiner anywhere = ops.On(OpDevices::kCpuAndCuda);
  constexpr const char* kWithDType =
      "(Tensor self, Tensor mat2, ScalarType out_dtype, *, Tensor(a!) out) -> Tensor(a!)";
  anywhere.Def("aten::mm.dtype_out", ProductAs<cpu::MmOut, shim::cuda::MmOut>, kWithDType);
  anywhere.Def("aten::bmm.dtype_out", ProductAs<cpu::BmmOut, shim::cuda::BmmOut>, kWithDType);
  ops.Def("aten::mm", cpu::Mm, "(Tensor self, Tensor mat2) -> Tensor");
  ops.Def("aten::bmm", cpu::Bmm, "(Tensor self, Tensor mat2) -> Tensor");
  ops.Def("aten::mv", cpu::Mv, "(Tensor self, Tensor vec) -> Tensor");
  ops.Def("aten::dot", cpu::Dot, "(Tensor self, Tensor tensor) -> Tensor");
  ops.Def("aten::addmm", Scaled<cpu::Addmm>,
          "(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1) -> Tensor");
  ops.Def(
      "aten::baddbmm", Scaled<cpu::Baddbmm>,
      "(Tensor self, Tensor batch1, Tensor batch2, *, Scalar beta=1, Scalar alpha=1) -> Tensor");
}

}  // namespace aoti::proxy
