#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/factory/factory.h"
#include "aoti_shim/cpu/factory/from_file.h"
#include "aoti_shim/cpu/factory/range.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

using shim::IntSpan;
using shim::Tensor;

Tensor ArangeBetween(cpu::Number start, cpu::Number end, std::optional<DType> dtype,
                     std::optional<Layout> layout, std::optional<Device> device,
                     std::optional<bool> pin_memory) {
  return cpu::Arange(start, end, 1, dtype, layout, device, pin_memory);
}

Tensor ArangeTo(cpu::Number end, std::optional<DType> dtype, std::optional<Layout> layout,
                std::optional<Device> device, std::optional<bool> pin_memory) {
  return cpu::Arange(0, end, 1, dtype, layout, device, pin_memory);
}

Tensor Filled(const Tensor& self, cpu::Number value) {
  return cpu::FillInPlace(EmptyLike(self, self.dtype()), value);
}

Tensor FullLike(const Tensor& self, cpu::Number value, std::optional<DType> dtype,
                std::optional<Layout> layout, std::optional<Device> device,
                std::optional<bool> pin_memory, std::optional<MemoryFormat> format) {
  return cpu::FillInPlace(cpu::EmptyLikeAs(self, dtype, layout, device, pin_memory, format), value);
}

template <int kValue>
Tensor ConstantLike(const Tensor& self, std::optional<DType> dtype, std::optional<Layout> layout,
                    std::optional<Device> device, std::optional<bool> pin_memory,
                    std::optional<MemoryFormat> format) {
  return FullLike(self, kValue, dtype, layout, device, pin_memory, format);
}

template <int kValue>
Tensor Constant(IntSpan sizes, std::optional<DType> dtype, std::optional<Layout> layout,
                std::optional<Device> device, std::optional<bool> pin_memory) {
  return cpu::Full(sizes, kValue, dtype.value_or(DType::kFloat32), layout, device, pin_memory);
}

Tensor OfRankZero(cpu::Number value, std::optional<DType> dtype, std::optional<Layout> layout,
                  std::optional<Device> device, std::optional<bool> pin_memory) {
  return cpu::Full({}, value, dtype.value_or(DType::kFloat32), layout, device, pin_memory);
}

Tensor NewFull(const Tensor& self, IntSpan sizes, cpu::Number value, std::optional<DType> dtype,
               std::optional<Layout> layout, std::optional<Device> device,
               std::optional<bool> pin_memory) {
  return cpu::FillInPlace(cpu::NewEmpty(self, sizes, dtype, layout, device, pin_memory), value);
}

Tensor NewOnes(const Tensor& self, IntSpan sizes, std::optional<DType> dtype,
               std::optional<Layout> layout, std::optional<Device> device,
               std::optional<bool> pin_memory) {
  return NewFull(self, sizes, 1, dtype, layout, device, pin_memory);
}

Tensor NewEmptyStrided(const Tensor& self, IntSpan sizes, IntSpan strides,
                       std::optional<DType> dtype, std::optional<Layout> layout,
                       std::optional<Device> device, std::optional<bool> pin_memory) {
  return cpu::EmptyWithStrides(sizes, strides, dtype.value_or(self.dtype()), layout,
                               device.value_or(self.device()), pin_memory);
}

AOTI_ATEN_OPS(ops) {
  DeviceOpDefiner anywhere = ops.On(OpDevices::kCpuAndCuda);
  anywhere.Def(
      "aten::empty.memory_format", cpu::Empty,
      "(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? "
      "pin_memory=None, MemoryFormat? memory_format=None) -> Tensor");
  anywhere.Def(
      "aten::empty_like", cpu::EmptyLikeAs,
      "(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? "
      "pin_memory=None, MemoryFormat? memory_format=None) -> Tensor");
  anywhere.Def("aten::fill_.Scalar", cpu::FillInPlace,
               "(Tensor(a!) self, Scalar value) -> Tensor(a!)");
  anywhere.Def("aten::full", cpu::Full,
               "(SymInt[] size, Scalar fill_value, *, ScalarType? dtype=None, Layout? "
               "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor");
  ops.Def("aten::from_file", cpu::FromFile,
          "(str filename, bool? shared=None, int? size=0, *, ScalarType? dtype=None, Layout? "
          "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor");
  anywhere.Def("aten::is_pinned", cpu::IsPinned, "(Tensor self, Device? device=None) -> bool");
  anywhere.Def("aten::new_empty", cpu::NewEmpty,
               "(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? "
               "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor");
  anywhere.Def("aten::new_zeros", cpu::NewZeros,
               "(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? "
               "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor");
  anywhere.Def("aten::zero_", cpu::ZeroInPlace, "(Tensor(a!) self) -> Tensor(a!)");
  anywhere.Def("aten::fill.Scalar", Filled, "(Tensor self, Scalar value) -> Tensor");
  anywhere.Def(
      "aten::full_like", FullLike,
      "(Tensor self, Scalar fill_value, *, ScalarType? dtype=None, Layout? layout=None, Device? "
      "device=None, bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor");
  anywhere.Def("aten::new_empty_strided", NewEmptyStrided,
               "(Tensor self, SymInt[] size, SymInt[] stride, *, ScalarType? dtype=None, Layout? "
               "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor");
  anywhere.Def("aten::new_full", NewFull,
               "(Tensor self, SymInt[] size, Scalar fill_value, *, ScalarType? dtype=None, Layout? "
               "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor");
  anywhere.Def("aten::new_ones", NewOnes,
               "(Tensor self, SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, "
               "Device? device=None, bool? pin_memory=None) -> Tensor");
  anywhere.Def("aten::ones", Constant<1>,
               "(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? "
               "device=None, bool? pin_memory=None) -> Tensor");
  anywhere.Def("aten::ones_like", ConstantLike<1>,
               "(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, "
               "bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor");
  anywhere.Def("aten::scalar_tensor", OfRankZero,
               "(Scalar s, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, "
               "bool? pin_memory=None) -> Tensor");
  anywhere.Def("aten::zeros", Constant<0>,
               "(SymInt[] size, *, ScalarType? dtype=None, Layout? layout=None, Device? "
               "device=None, bool? pin_memory=None) -> Tensor");
  anywhere.Def("aten::zeros_like", ConstantLike<0>,
               "(Tensor self, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, "
               "bool? pin_memory=None, MemoryFormat? memory_format=None) -> Tensor");
  ops.Def("aten::arange", ArangeTo,
          "(Scalar end, *, ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? "
          "pin_memory=None) -> Tensor");
  ops.Def("aten::arange.start", ArangeBetween,
          "(Scalar start, Scalar end, *, ScalarType? dtype=None, Layout? layout=None, Device? "
          "device=None, bool? pin_memory=None) -> Tensor");
  ops.Def("aten::arange.start_step", cpu::Arange,
          "(Scalar start, Scalar end, Scalar step=1, *, ScalarType? dtype=None, Layout? "
          "layout=None, Device? device=None, bool? pin_memory=None) -> Tensor");
}

}  // namespace aoti::proxy
