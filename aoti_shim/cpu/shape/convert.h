// Operators that copy a tensor to another dtype, device or memory format.
// Copies are synchronous, whatever `non_blocking` says.
#pragma once

#include <aoti/device.h>

#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// PyTorch's clone, contiguous and copy_, on top of those in core/copy.h.
Tensor CloneAs(const Tensor& self, std::optional<MemoryFormat> format);
Tensor ContiguousAs(const Tensor& self, MemoryFormat format);
Tensor CopyInPlace(const Tensor& self, const Tensor& source, bool non_blocking);

// Returns `self` where it already is what is asked for, unless `copy` is set.
Tensor To(const Tensor& self, std::optional<DType> dtype, std::optional<Layout> layout,
          std::optional<Device> device, std::optional<bool> pin_memory, bool non_blocking,
          bool copy, std::optional<MemoryFormat> format);

}  // namespace aoti::shim::cpu
