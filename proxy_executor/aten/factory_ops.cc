#include "aoti_shim/cpu/factory/factory.h"
#include "aoti_shim/cpu/factory/from_file.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_OPS(ops) {
  DeviceOpDefiner anywhere = ops.On(OpDevices::kCpuAndCuda);
  anywhere.Def<cpu::Empty>(
      "aten::empty.memory_format",
      "(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? "
      "pin_memory=None, MemoryFormat? memory_format=None) -> Tensor");
  anywhere.Def<cpu::EmptyLikeAs>(
      "aten::empty_like",
      "(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? "
      "pin_memory=None, MemoryFormat? memory_format=None) -> Tensor");
  anywhere.Def<cpu::FillInPlace>("aten::fill_.Scalar",
                                 "(Tensor(a!) self, Scalar value) -> Tensor(a!)");
  anywhere.Def<cpu::Full>("aten::full",
                          "(SymInt[] size, Scalar fill_value, *, ScalarType? dtype=None, Layout? "
                          "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor");
  ops.Def<cpu::FromFile>(
      "aten::from_file",
      "(str filename, bool? shared=None, int? size=0, *, ScalarType? dtype=None, Layout? "
      "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor");
  anywhere.Def<cpu::IsPinned>("aten::is_pinned", "(Tensor self, Device? device=None) -> bool");
  anywhere.Def<cpu::NewEmpty>("aten::new_empty",
                              "(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? "
                              "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor");
  anywhere.Def<cpu::NewZeros>("aten::new_zeros",
                              "(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? "
                              "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor");
  anywhere.Def<cpu::ZeroInPlace>("aten::zero_", "(Tensor(a!) self) -> Tensor(a!)");
}

}  // namespace aoti::proxy
