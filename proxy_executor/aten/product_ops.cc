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

double ToDouble(cpu::Number number) { return shim::Item<double>(number.ToTensor(DType::kFloat64)); }

template <auto kProduct>
shim::Tensor Scaled(const shim::Tensor& self, const shim::Tensor& a, const shim::Tensor& b,
                    cpu::Number beta, cpu::Number alpha) {
  return kProduct(self, a, b, ToDouble(beta), ToDouble(alpha));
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
  anywhere.Def<ProductAs<cpu::MmOut, shim::cuda::MmOut>>("aten::mm.dtype_out", kWithDType);
  anywhere.Def<ProductAs<cpu::BmmOut, shim::cuda::BmmOut>>("aten::bmm.dtype_out", kWithDType);
  ops.Def<cpu::Mm>("aten::mm", "(Tensor self, Tensor mat2) -> Tensor");
  ops.Def<cpu::Bmm>("aten::bmm", "(Tensor self, Tensor mat2) -> Tensor");
  ops.Def<cpu::Mv>("aten::mv", "(Tensor self, Tensor vec) -> Tensor");
  ops.Def<cpu::Dot>("aten::dot", "(Tensor self, Tensor tensor) -> Tensor");
  ops.Def<Scaled<cpu::Addmm>>(
      "aten::addmm",
      "(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1) -> Tensor");
  ops.Def<Scaled<cpu::Baddbmm>>(
      "aten::baddbmm",
      "(Tensor self, Tensor batch1, Tensor batch2, *, Scalar beta=1, Scalar alpha=1) -> Tensor");
}

}  // namespace aoti::proxy
