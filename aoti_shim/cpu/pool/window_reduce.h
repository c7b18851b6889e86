// The kernels of every pooling. They work in the input's own layout, planar or channels-last.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/pool/windows.h"

namespace aoti::shim::cpu {

// Each window's sum over `divisor`, or else over the product of its weights.
Tensor AverageOverWindows(const Tensor& self, const Windows& windows,
                          std::optional<int64_t> divisor, MemoryFormat format);

// Each window's first maximum or last NaN, and its position in the flattened pooled axes.
std::array<Tensor, 2> MaxOverWindows(const Tensor& self, const Windows& windows,
                                     MemoryFormat format);

Tensor MaxOfBytes(const Tensor& self, const Windows& windows, MemoryFormat format);

}  // namespace aoti::shim::cpu
