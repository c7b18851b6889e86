#include "aoti_shim/core/views.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_OPS(ops) {
  ops.Def<shim::Flatten>("aten::flatten.using_ints",
                         "(Tensor(a) self, int start_dim=0, int end_dim=-1) -> Tensor(a)");
  ops.Def<shim::Narrow>("aten::narrow",
                        "(Tensor(a) self, int dim, SymInt start, SymInt length) -> Tensor(a)");
  ops.Def<shim::Permute>("aten::permute", "(Tensor(a) self, int[] dims) -> Tensor(a)");
  ops.Def<shim::Reshape>("aten::reshape", "(Tensor(a) self, SymInt[] shape) -> Tensor(a)");
  ops.Def<shim::Select>("aten::select.int", "(Tensor(a) self, int dim, SymInt index) -> Tensor(a)");
  ops.Def<shim::Squeeze>("aten::squeeze.dim", "(Tensor(a) self, int dim) -> Tensor(a)");
  ops.Def<shim::Transpose>("aten::transpose.int",
                           "(Tensor(a) self, int dim0, int dim1) -> Tensor(a)");
  ops.Def<shim::Unsqueeze>("aten::unsqueeze", "(Tensor(a) self, int dim) -> Tensor(a)");
  ops.Def<shim::View>("aten::view", "(Tensor(a) self, SymInt[] size) -> Tensor(a)");
  ops.Def<shim::ViewAsDType>("aten::view.dtype", "(Tensor(a) self, ScalarType dtype) -> Tensor(a)");
}

}  // namespace aoti::proxy
