// Views and copies that compiled models leave to the runtime when a tensor is complex.

#include <optional>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/shape/convert.h"
#include "aoti_shim/cpu/shape/rearrange.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

shim::Tensor Alias(const shim::Tensor& self) { return self; }

shim::Tensor CopyOf(const shim::Tensor& self, const shim::Tensor& source, bool /*non_blocking*/) {
  return cpu::CopyLike(self, source);
}

shim::Tensor ToCopy(const shim::Tensor& self, std::optional<DType> dtype,
                    std::optional<Layout> layout, std::optional<Device> device,
                    std::optional<bool> pin_memory, bool non_blocking,
                    std::optional<MemoryFormat> format) {
  return cpu::To(self, dtype, layout, device, pin_memory, non_blocking, /*copy=*/true, format);
}

shim::Tensor Convert(const shim::Tensor& self, DType dtype) {
  return cpu::CopyInPlace(shim::EmptyLike(self, dtype), self, false);
}

}  // namespace

AOTI_ATEN_OPS(ops) {
  ops.Def<ToCopy>(
      "aten::_to_copy",
      "(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? "
      "pin_memory=None, bool non_blocking=False, MemoryFormat? memory_format=None) -> Tensor");
  ops.Def<Alias>("aten::alias", "(Tensor(a) self) -> Tensor(a)");
  ops.Def<Alias>("aten::resolve_conj", "(Tensor(a) self) -> Tensor(a)");
  ops.Def<Alias>("aten::resolve_neg", "(Tensor(a) self) -> Tensor(a)");
  ops.Def<cpu::AsStrided>(
      "aten::as_strided",
      "(Tensor(a) self, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None) -> Tensor(a)");
  ops.Def<CopyOf>("aten::copy", "(Tensor self, Tensor src, bool non_blocking=False) -> Tensor");
  ops.Def<cpu::Diagonal>("aten::diagonal",
                         "(Tensor(a) self, int offset=0, int dim1=0, int dim2=1) -> Tensor(a)");
  ops.Def<cpu::Flip>("aten::flip", "(Tensor self, int[] dims) -> Tensor");
  ops.Def<cpu::SelectScatter>("aten::select_scatter",
                              "(Tensor self, Tensor src, int dim, SymInt index) -> Tensor");
  ops.Def<cpu::SliceScatter>("aten::slice_scatter",
                             "(Tensor self, Tensor src, int dim=0, SymInt? start=None, SymInt? "
                             "end=None, SymInt step=1) -> Tensor");
  ops.Def<cpu::SplitWithSizes>(
      "aten::split_with_sizes",
      "(Tensor(a -> *) self, SymInt[] split_sizes, int dim=0) -> Tensor(a)[]");
  ops.Def<cpu::SqueezeDims>("aten::squeeze.dims", "(Tensor(a) self, int[] dim) -> Tensor(a)");
  ops.Def<cpu::Unfold>("aten::unfold",
                       "(Tensor(a) self, int dimension, int size, int step) -> Tensor(a)");
  ops.Def<Convert>("prims::convert_element_type", "(Tensor a, ScalarType dtype) -> Tensor");
}

}  // namespace aoti::proxy
