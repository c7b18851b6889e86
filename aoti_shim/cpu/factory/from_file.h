#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// A vector that maps the first `size` elements of a file. With `shared`, writes reach the file,
// which is created or lengthened as needed. Otherwise they stay in this process, and a file that is
// too short is an error.
Tensor FromFile(const std::string& path, std::optional<bool> shared, std::optional<int64_t> size,
                std::optional<DType> dtype, std::optional<Layout> layout,
                std::optional<Device> device, std::optional<bool> pin_memory);

}  // namespace aoti::shim::cpu
