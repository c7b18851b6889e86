#include "aoti_shim/cpu/reduce/reduce.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_OPS(ops) {
  ops.Def<cpu::SumOut>("aten::sum.IntList_out",
                       "(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None, "
                       "Tensor(a!) out) -> Tensor(a!)");
  ops.Def<cpu::Sum>(
      "aten::sum.dim_IntList",
      "(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor");
}

}  // namespace aoti::proxy
