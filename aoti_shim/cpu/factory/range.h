#pragma once

#include <optional>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// start, start + step, ... short of `end`. An absent dtype is int64 if all three are integers.
Tensor Arange(Number start, Number end, Number step, std::optional<DType> dtype,
              std::optional<Layout> layout, std::optional<Device> device,
              std::optional<bool> pin_memory);

}  // namespace aoti::shim::cpu
