// Copies in which slices are repeated or moved round. Without a dimension, the tensor is
// taken as flat.
#pragma once

#include <cstdint>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Slice i along `dim`, repeats[i] times. One count stands for every slice. The result is flat if
// there is no `dim`. Throws if `output_size` is given and is not its size along `dim`.
Tensor RepeatSlices(const Tensor& self, const Tensor& repeats, std::optional<int64_t> dim,
                    std::optional<int64_t> output_size);

// Moves the slices along each of `dims` forward by its shift; those that leave come in at the
// start.
Tensor Roll(const Tensor& self, IntSpan shifts, IntSpan dims);

// The whole tensor, repeats[i] times along each dimension i. There may be more of those.
Tensor Repeat(const Tensor& self, IntSpan repeats);

}  // namespace aoti::shim::cpu
