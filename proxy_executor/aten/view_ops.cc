#include "aoti_shim/core/views.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_OPS(ops) {
  DeviceOpDefiner anywhere = ops.On(OpDevices::kCpuAndCuda);
  anywhere.Def("aten::flatten.using_ints", shim::Flatten,
               "(Tensor(a) self, int start_dim=0, int end_dim=-1) -> Tensor(a)");
  anywhere.Def("aten::narrow", shim::Narrow,
               "(Tensor(a) self, int dim, SymInt start, SymInt length) -> Tensor(a)");
  anywhere.Def("aten::permute", shim::Permute, "(Tensor(a) self, int[] dims) -> Tensor(a)");
  anywhere.Def("aten::reshape", shim::Reshape, "(Tensor(a) self, SymInt[] shape) -> Tensor(a)");
  anywhere.Def("aten::select.int", shim::Select,
               "(Tensor(a) self, int dim, SymInt index) -> Tensor(a)");
  anywhere.Def("aten::squeeze.dim", shim::Squeeze, "(Tensor(a) self, int dim) -> Tensor(a)");
  anywhere.Def("aten::transpose.int", shim::Transpose,
               "(Tensor(a) self, int dim0, int dim1) -> Tensor(a)");
  anywhere.Def("aten::unsqueeze", shim::Unsqueeze, "(Tensor(a) self, int dim) -> Tensor(a)");
  anywhere.Def("aten::view", shim::View, "(Tensor(a) self, SymInt[] size) -> Tensor(a)");
  anywhere.Def("aten::view.dtype", shim::ViewAsDType,
               "(Tensor(a) self, ScalarType dtype) -> Tensor(a)");
}

}  // namespace aoti::proxy
