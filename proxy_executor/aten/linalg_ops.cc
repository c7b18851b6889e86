#include "aoti_shim/cpu/linalg/products.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_OPS(ops) {
  ops.Def<cpu::Matmul>("aten::matmul", "(Tensor self, Tensor other) -> Tensor");
}

}  // namespace aoti::proxy
