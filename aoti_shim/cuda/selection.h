// The steps of indexing that touch elements. Their namesakes in cpu/index give the contracts, and
// call these for tensors on a GPU.
#pragma once

#include <optional>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cuda/jobs.h"

namespace aoti::shim::cuda {

// Each index times `scale`. Throws unless all are in [lowest, size).
Tensor CheckedOffsets(const Tensor& index, int64_t lowest, int64_t size, int64_t scale);
Tensor AddOffsets(const Tensor& a, const Tensor& b);

void ReadSelected(const Tensor& out, const Tensor& base, const Tensor& offsets);
void UpdateSelected(const Tensor& base, const Tensor& offsets, const Tensor& values,
                    Combine combine, bool include_self);

Tensor Nonzero(const Tensor& self);
Tensor RepeatInterleave(const Tensor& repeats, std::optional<int64_t> output_size);

}  // namespace aoti::shim::cuda
