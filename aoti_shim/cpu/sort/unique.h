// Removes repeated elements or slices. No NaN equals another.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// The distinct values, which of them each input is, and how often each occurs.
using UniqueResults = std::array<Tensor, 3>;

// Always sorts. A result that was not asked for is empty.
UniqueResults Unique(const Tensor& self, bool sorted, bool return_inverse, bool return_counts);

// Merges only neighbours. With a `dim`, it is UniqueConsecutiveSlices.
UniqueResults UniqueConsecutive(const Tensor& self, bool return_inverse, bool return_counts,
                                std::optional<int64_t> dim);

// These compare whole slices along `dim`, and compute every result, as PyTorch does on a CPU.
UniqueResults UniqueSlices(const Tensor& self, int64_t dim, bool sorted, bool return_inverse,
                           bool return_counts);
UniqueResults UniqueConsecutiveSlices(const Tensor& self, int64_t dim, bool return_inverse,
                                      bool return_counts);

}  // namespace aoti::shim::cpu
