// Operators that make or fill tensors. An absent dtype or device is that of `self`,
// and where there is no `self`, float32 or the CPU.
#pragma once

#include <aoti/device.h>

#include <optional>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

Tensor Empty(IntSpan sizes, std::optional<DType> dtype, std::optional<Layout> layout,
             std::optional<Device> device, std::optional<bool> pin_memory,
             std::optional<MemoryFormat> format);

Tensor EmptyWithStrides(IntSpan sizes, IntSpan strides, std::optional<DType> dtype,
                        std::optional<Layout> layout, std::optional<Device> device,
                        std::optional<bool> pin_memory);

// PyTorch's empty_like, on top of EmptyLike in core/copy.h.
Tensor EmptyLikeAs(const Tensor& self, std::optional<DType> dtype, std::optional<Layout> layout,
                   std::optional<Device> device, std::optional<bool> pin_memory,
                   std::optional<MemoryFormat> format);

Tensor NewEmpty(const Tensor& self, IntSpan sizes, std::optional<DType> dtype,
                std::optional<Layout> layout, std::optional<Device> device,
                std::optional<bool> pin_memory);
Tensor NewZeros(const Tensor& self, IntSpan sizes, std::optional<DType> dtype,
                std::optional<Layout> layout, std::optional<Device> device,
                std::optional<bool> pin_memory);

// An absent dtype is the default one of `value`.
Tensor Full(IntSpan sizes, Number value, std::optional<DType> dtype, std::optional<Layout> layout,
            std::optional<Device> device, std::optional<bool> pin_memory);

// These return `self`, which may have repeated elements.
Tensor FillInPlace(const Tensor& self, Number value);
Tensor ZeroInPlace(const Tensor& self);

// False for every tensor, as the runtime pins no memory.
bool IsPinned(const Tensor& self, std::optional<Device> device);

}  // namespace aoti::shim::cpu
