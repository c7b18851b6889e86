// Views, and copies that only move elements.

#include <optional>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/shape/cat.h"
#include "aoti_shim/cpu/shape/convert.h"
#include "aoti_shim/cpu/shape/rearrange.h"
#include "aoti_shim/cpu/shape/repeat.h"
#include "aoti_shim/cpu/shape/resize.h"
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

shim::Tensor Duplicate(const shim::Tensor& self) { return Clone(self, MemoryFormat::kContiguous); }

shim::Tensor AsStridedCopy(const shim::Tensor& self, shim::IntSpan sizes, shim::IntSpan strides,
                           std::optional<int64_t> offset) {
  return Duplicate(cpu::AsStrided(self, sizes, strides, offset));
}

shim::Tensor Resize(const shim::Tensor& self, shim::IntSpan sizes,
                    std::optional<MemoryFormat> format) {
  shim::Tensor result = CloneWithStrides(self);
  cpu::ResizeInPlace(result, sizes, format);
  return result;
}

shim::Tensor SqueezeAll(const shim::Tensor& self) {
  shim::Tensor view = self;
  for (int64_t axis = self.rank(); axis-- > 0;) view = Squeeze(view, axis);
  return view;
}

shim::Tensor Stack(std::vector<shim::Tensor> tensors, int64_t dim) {
  cpu::Require(!tensors.empty(), "expected at least one tensor");
  shim::Dims sizes = tensors[0].sizes();
  const int64_t axis = shim::WrapDim(dim, tensors[0].rank() + 1);
  for (shim::Tensor& tensor : tensors) {
    cpu::Require(sizes == tensor.sizes(), "expected tensors of sizes ", shim::IntSpan(sizes),
                 ", got ", tensor);
    if (axis == tensor.rank()) tensor = Unsqueeze(tensor, axis);
  }
  sizes.insert(axis, std::ssize(tensors));
  return View(cpu::Cat(tensors, axis), sizes);
}

shim::Tensor TransposeMatrix(const shim::Tensor& self) {
  cpu::Require(self.rank() <= 2, "expected at most two dimensions, got ", self);
  return self.rank() == 2 ? Transpose(self, 0, 1) : self;
}

void AssertMetadata(const shim::Tensor& a, std::optional<shim::IntSpan> sizes,
                    std::optional<shim::IntSpan> strides, std::optional<DType> dtype,
                    std::optional<Device> device, std::optional<Layout> layout) {
  cpu::Require(sizes.value_or(a.sizes()) == a.sizes() &&
                   strides.value_or(a.strides()) == a.strides() &&
                   dtype.value_or(a.dtype()) == a.dtype() &&
                   device.value_or(a.device()).type == a.device().type &&
                   layout.value_or(Layout::kStrided) == Layout::kStrided,
               a, " is not the tensor that the model was exported with");
}

AOTI_ATEN_OPS(ops) {
  ops.Def(
      "aten::_to_copy", ToCopy,
      "(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? "
      "pin_memory=None, bool non_blocking=False, MemoryFormat? memory_format=None) -> Tensor");
  ops.Def("aten::alias", Alias, "(Tensor(a) self) -> Tensor(a)");
  ops.Def("aten::resolve_conj", Alias, "(Tensor(a) self) -> Tensor(a)");
  ops.Def("aten::resolve_neg", Alias, "(Tensor(a) self) -> Tensor(a)");
  ops.Def(
      "aten::as_strided", cpu::AsStrided,
      "(Tensor(a) self, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None) -> Tensor(a)");
  ops.Def("aten::copy", CopyOf, "(Tensor self, Tensor src, bool non_blocking=False) -> Tensor");
  ops.Def("aten::diagonal", cpu::Diagonal,
          "(Tensor(a) self, int offset=0, int dim1=0, int dim2=1) -> Tensor(a)");
  ops.Def("aten::flip", cpu::Flip, "(Tensor self, int[] dims) -> Tensor");
  ops.Def("aten::select_scatter", cpu::SelectScatter,
          "(Tensor self, Tensor src, int dim, SymInt index) -> Tensor");
  ops.Def("aten::slice_scatter", cpu::SliceScatter,
          "(Tensor self, Tensor src, int dim=0, SymInt? start=None, SymInt? "
          "end=None, SymInt step=1) -> Tensor");
  ops.Def("aten::split_with_sizes", cpu::SplitWithSizes,
          "(Tensor(a -> *) self, SymInt[] split_sizes, int dim=0) -> Tensor(a)[]");
  ops.Def("aten::squeeze.dims", cpu::SqueezeDims, "(Tensor(a) self, int[] dim) -> Tensor(a)");
  ops.Def("aten::unfold", cpu::Unfold,
          "(Tensor(a) self, int dimension, int size, int step) -> Tensor(a)");
  ops.Def("prims::convert_element_type", Convert, "(Tensor a, ScalarType dtype) -> Tensor");
  ops.Def("aten::_unsafe_view", shim::View, "(Tensor self, SymInt[] size) -> Tensor");
  ops.Def("aten::as_strided_copy", AsStridedCopy,
          "(Tensor self, SymInt[] size, SymInt[] stride, SymInt? storage_offset=None) -> Tensor");
  ops.Def("aten::detach", Alias, "(Tensor(a) self) -> Tensor(a)");
  ops.Def("aten::lift_fresh_copy", Duplicate, "(Tensor self) -> Tensor");
  ops.Def("aten::repeat", cpu::Repeat, "(Tensor self, SymInt[] repeats) -> Tensor");
  ops.Def("aten::resize", Resize,
          "(Tensor self, SymInt[] size, *, MemoryFormat? memory_format=None) -> Tensor");
  ops.Def("aten::split.Tensor", cpu::SplitEvenly,
          "(Tensor(a -> *) self, SymInt split_size, int dim=0) -> Tensor(a)[]");
  ops.Def("aten::squeeze", SqueezeAll, "(Tensor(a) self) -> Tensor(a)");
  ops.Def("aten::stack", Stack, "(Tensor[] tensors, int dim=0) -> Tensor");
  ops.Def("aten::t", TransposeMatrix, "(Tensor(a) self) -> Tensor(a)");
  ops.Def("aten::tril", cpu::LowerTriangle, "(Tensor self, SymInt diagonal=0) -> Tensor");
  ops.Def("aten::triu", cpu::UpperTriangle, "(Tensor self, SymInt diagonal=0) -> Tensor");
  ops.Def("aten::unbind.int", cpu::Unbind, "(Tensor(a -> *) self, int dim=0) -> Tensor(a)[]");
  ops.Def("prims::rev", cpu::Flip, "(Tensor a, int[] dims) -> Tensor");
  ops.Def("aten::_assert_tensor_metadata", AssertMetadata,
          "(Tensor a, SymInt[]? size=None, SymInt[]? stride=None, ScalarType? dtype=None, *, "
          "Device? device=None, Layout? layout=None) -> ()");
}

}  // namespace aoti::proxy
