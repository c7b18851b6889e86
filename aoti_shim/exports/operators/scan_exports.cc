// Cumulative operators.

#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/scan/running.h"
#include "aoti_shim/cpu/scan/scan.h"

namespace aoti::shim {

AOTI_SHIM_OP(aoti_torch_cpu_cumsum,
             "aten::cumsum(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor",
             AtenTensorHandle self, int64_t dim, int32_t* dtype, AtenTensorHandle* out) {
  return CallOp("cumsum", cpu::Cumsum, Returns(out), self, dim, OptionalDTypeCode{dtype});
}

AOTI_SHIM_OP(aoti_torch_cpu_cumprod,
             "aten::cumprod(Tensor self, int dim, *, ScalarType? dtype=None) -> Tensor",
             AtenTensorHandle self, int64_t dim, int32_t* dtype, AtenTensorHandle* out) {
  return CallOp("cumprod", cpu::Cumprod, Returns(out), self, dim, OptionalDTypeCode{dtype});
}

AOTI_SHIM_OP(aoti_torch_cpu_cummax,
             "aten::cummax(Tensor self, int dim) -> (Tensor values, Tensor indices)",
             AtenTensorHandle self, int64_t dim, AtenTensorHandle* values,
             AtenTensorHandle* indices) {
  return CallOp("cummax", cpu::Cummax, Returns(values, indices), self, dim);
}

AOTI_SHIM_OP(aoti_torch_cpu_cummin,
             "aten::cummin(Tensor self, int dim) -> (Tensor values, Tensor indices)",
             AtenTensorHandle self, int64_t dim, AtenTensorHandle* values,
             AtenTensorHandle* indices) {
  return CallOp("cummin", cpu::Cummin, Returns(values, indices), self, dim);
}

AOTI_SHIM_OP(aoti_torch_cpu_logcumsumexp, "aten::logcumsumexp(Tensor self, int dim) -> Tensor",
             AtenTensorHandle self, int64_t dim, AtenTensorHandle* out) {
  return CallOp("logcumsumexp", cpu::LogCumsumExp, Returns(out), self, dim);
}

}  // namespace aoti::shim
