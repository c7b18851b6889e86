#include "aoti_shim/cpu/factory/factory.h"

#include <algorithm>

#include "aoti_shim/core/copy.h"

namespace aoti::shim::cpu {
namespace {

// A view that names each element of `self` once, where a stride of 0 repeats it.
Tensor WithoutRepeats(const Tensor& self) {
  Dims sizes = self.sizes();
  for (int64_t axis = 0; axis < self.rank(); ++axis) {
    if (self.stride(axis) == 0) sizes[axis] = std::min<int64_t>(sizes[axis], 1);
  }
  return self.AsStrided(sizes, self.strides(), self.offset());
}

}  // namespace

Tensor Empty(IntSpan sizes, std::optional<DType> dtype, std::optional<Layout> layout,
             std::optional<Device> device, std::optional<bool> pin_memory,
             std::optional<MemoryFormat> format) {
  CheckTensorOptions(layout, pin_memory);
  Require(format != MemoryFormat::kPreserve, "a new tensor has no memory format to preserve");
  return Tensor::Empty(dtype.value_or(DType::kFloat32), sizes,
                       format.value_or(MemoryFormat::kContiguous), device.value_or(Device()));
}

Tensor EmptyWithStrides(IntSpan sizes, IntSpan strides, std::optional<DType> dtype,
                        std::optional<Layout> layout, std::optional<Device> device,
                        std::optional<bool> pin_memory) {
  CheckTensorOptions(layout, pin_memory);
  Require(sizes.size() == strides.size(), "sizes ", sizes, " and strides ", strides,
          " differ in length");
  return Tensor::EmptyStrided(dtype.value_or(DType::kFloat32), sizes, strides,
                              device.value_or(Device()));
}

Tensor EmptyLikeAs(const Tensor& self, std::optional<DType> dtype, std::optional<Layout> layout,
                   std::optional<Device> device, std::optional<bool> pin_memory,
                   std::optional<MemoryFormat> format) {
  CheckTensorOptions(layout, pin_memory);
  Tensor result =
      EmptyLike(self, dtype.value_or(self.dtype()), format.value_or(MemoryFormat::kPreserve));
  if (!device || device == self.device()) return result;
  return Tensor::EmptyStrided(result.dtype(), result.sizes(), result.strides(), *device);
}

Tensor NewEmpty(const Tensor& self, IntSpan sizes, std::optional<DType> dtype,
                std::optional<Layout> layout, std::optional<Device> device,
                std::optional<bool> pin_memory) {
  return Empty(sizes, dtype.value_or(self.dtype()), layout, device.value_or(self.device()),
               pin_memory, std::nullopt);
}

Tensor NewZeros(const Tensor& self, IntSpan sizes, std::optional<DType> dtype,
                std::optional<Layout> layout, std::optional<Device> device,
                std::optional<bool> pin_memory) {
  return ZeroInPlace(NewEmpty(self, sizes, dtype, layout, device, pin_memory));
}

Tensor Full(IntSpan sizes, Number value, std::optional<DType> dtype, std::optional<Layout> layout,
            std::optional<Device> device, std::optional<bool> pin_memory) {
  return FillInPlace(
      Empty(sizes, dtype.value_or(value.default_dtype()), layout, device, pin_memory, std::nullopt),
      value);
}

Tensor FillInPlace(const Tensor& self, Number value) {
  Copy(WithoutRepeats(self), value.ToTensor(self.dtype()));
  return self;
}

Tensor ZeroInPlace(const Tensor& self) {
  Zero(WithoutRepeats(self));
  return self;
}

bool IsPinned(const Tensor& /*self*/, std::optional<Device> /*device*/) { return false; }

}  // namespace aoti::shim::cpu
