// Inductor generates its own calls for real matrices. Complex ones arrive by these names.
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/product/products.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

double ToDouble(cpu::Number number) { return shim::Item<double>(number.ToTensor(DType::kFloat64)); }

template <auto kProduct>
shim::Tensor Scaled(const shim::Tensor& self, const shim::Tensor& a, const shim::Tensor& b,
                    cpu::Number beta, cpu::Number alpha) {
  return kProduct(self, a, b, ToDouble(beta), ToDouble(alpha));
}

}  // namespace

AOTI_ATEN_OPS(ops) {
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
