// Operators that produce indices for others to use.
#pragma once

#include <aoti/device.h>

#include <cstdint>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Each position i, repeats[i] times. Throws if `output_size` is given and is not their sum.
Tensor RepeatInterleave(const Tensor& repeats, std::optional<int64_t> output_size);

// The rows, and under them the columns, of a matrix's lower or upper triangle. It ends at the
// diagonal that lies `offset` above the main one.
Tensor TrilIndices(int64_t rows, int64_t columns, int64_t offset, std::optional<DType> dtype,
                   std::optional<Layout> layout, std::optional<Device> device,
                   std::optional<bool> pin_memory);
Tensor TriuIndices(int64_t rows, int64_t columns, int64_t offset, std::optional<DType> dtype,
                   std::optional<Layout> layout, std::optional<Device> device,
                   std::optional<bool> pin_memory);

}  // namespace aoti::shim::cpu
