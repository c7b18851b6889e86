#include "aoti_shim/cpu/shape/convert.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_OPS(ops) {
  DeviceOpDefiner anywhere = ops.On(OpDevices::kCpuAndCuda);
  anywhere.Def("aten::clone", cpu::CloneAs,
               "(Tensor self, *, MemoryFormat? memory_format=None) -> Tensor");
  anywhere.Def("aten::contiguous", cpu::ContiguousAs,
               "(Tensor(a) self, *, MemoryFormat memory_format=contiguous_format) -> Tensor(a)");
  anywhere.Def("aten::copy_", cpu::CopyInPlace,
               "(Tensor(a!) self, Tensor src, bool non_blocking=False) -> Tensor(a!)");
  anywhere.Def("aten::to.dtype_layout", cpu::To,
               "(Tensor(a) self, *, ScalarType? dtype=None, Layout? layout=None, Device? "
               "device=None, bool? pin_memory=None, bool non_blocking=False, bool copy=False, "
               "MemoryFormat? memory_format=None) -> Tensor(a)");
}

}  // namespace aoti::proxy
