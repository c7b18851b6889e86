#include "aoti_shim/cpu/shape/convert.h"

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/factory/factory.h"

namespace aoti::shim::cpu {
namespace {

bool IsOn(const Tensor& tensor, Device device) {
  return device.type == tensor.device().type &&
         (device.type == DeviceType::kCpu || device.index < 0 || device == tensor.device());
}

}  // namespace

Tensor CloneAs(const Tensor& self, std::optional<MemoryFormat> format) {
  return Clone(self, format.value_or(MemoryFormat::kPreserve));
}

Tensor ContiguousAs(const Tensor& self, MemoryFormat format) {
  Require(format != MemoryFormat::kPreserve || self.is_contiguous(),
          "preserve_format cannot make a tensor contiguous");
  return Contiguous(self, format);
}

Tensor CopyInPlace(const Tensor& self, const Tensor& source, bool /*non_blocking*/) {
  Copy(self, source);
  return self;
}

Tensor To(const Tensor& self, std::optional<DType> dtype, std::optional<Layout> layout,
          std::optional<Device> device, std::optional<bool> pin_memory, bool non_blocking,
          bool copy, std::optional<MemoryFormat> format) {
  CheckTensorOptions(layout, pin_memory);
  const bool keeps_format =
      !format || format == MemoryFormat::kPreserve || format == self.suggest_memory_format();
  const bool keeps_dtype = !dtype || dtype == self.dtype();
  if (!copy && keeps_format && keeps_dtype && (!device || IsOn(self, *device))) return self;
  return CopyInPlace(EmptyLikeAs(self, dtype, layout, device, pin_memory, format), self,
                     non_blocking);
}

}  // namespace aoti::shim::cpu
