// Window functions for spectral analysis.
#pragma once

#include <aoti/device.h>

#include <cstdint>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// The periodic Hann window.
Tensor HannWindow(int64_t length, std::optional<DType> dtype, std::optional<Layout> layout,
                  std::optional<Device> device, std::optional<bool> pin_memory);

}  // namespace aoti::shim::cpu
