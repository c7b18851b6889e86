#include "aoti_shim/cpu/index/index_select.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_OPS(ops) {
  ops.Def<cpu::IndexSelect>("aten::index_select", "(Tensor self, int dim, Tensor index) -> Tensor");
}

}  // namespace aoti::proxy
