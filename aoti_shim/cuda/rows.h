// Operators that work along one dimension, on CUB. Their namesakes in cpu/sort and cpu/scan give
// the contracts. Sorting is always stable, and so is the choice among equals for the top k.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cuda {

// These return the values and their indices.
std::array<Tensor, 2> Sort(const Tensor& self, int64_t dim, bool descending);
std::array<Tensor, 2> TopK(const Tensor& self, int64_t k, int64_t dim, bool largest);

Tensor Cumsum(const Tensor& self, int64_t dim, std::optional<DType> dtype);

}  // namespace aoti::shim::cuda
