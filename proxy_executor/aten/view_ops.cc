#include "aoti_shim/core/views.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_OPS(ops) {
  DeviceOpDefiner anywhere = ops.On(OpDevices::kCpuAndCuda);
  anywhere.Def<shim::Flatten>("aten::flatten.using_ints",
                              "(Tensor(a) self, int start_dim=0, int end_dim=-1) -> Tensor(a)");
  anywhere.Def<shim::Narrow>("aten::narrow",
                             "(Tensor(a) self, int dim, SymInt start, SymInt length) -> Tensor(a)");
  anywhere.Def<shim::Permute>("aten::permute", "(Tensor(a) self, int[] dims) -> Tensor(a)");
  anywhere.Def<shim::Reshape>("aten::reshape", "(Tensor(a) self, SymInt[] shape) -> Tensor(a)");
  anywhere.Def<shim::Select>("aten::select.int",
                             "(Tensor(a) self, int dim, SymInt index) -> Tensor(a)");
  anywhere.Def<shim::Squeeze>("aten::squeeze.dim", "(Tensor(a) self, int dim) -> Tensor(a)");
  anywhere.Def<shim::Transpose>("aten::transpose.int",
                                "(Tensor(a) self, int dim0, int dim1) -> Tensor(a)");
  anywhere.Def<shim::Unsqueeze>("aten::unsqueeze", "(Tensor(a) self, int dim) -> Tensor(a)");
  anywhere.Def<shim::View>("aten::view", "(Tensor(a) self, SymInt[] size) -> Tensor(a)");
  anywhere.Def<shim::ViewAsDType>("aten::view.dtype",
                                  "(Tensor(a) self, ScalarType dtype) -> Tensor(a)");
}

}  // namespace aoti::proxy
