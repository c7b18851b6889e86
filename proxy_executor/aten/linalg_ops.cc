#include "aoti_shim/cpu/linalg/failures.h"
#include "aoti_shim/cpu/linalg/products.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_OPS(ops) {
  ops.Def("aten::matmul", cpu::Matmul, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::_linalg_check_errors", cpu::CheckLinalgErrors,
          "(Tensor info, str api_name, *, bool is_matrix) -> ()");
}

}  // namespace aoti::proxy
