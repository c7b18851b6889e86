// Views that share their argument's elements, as PyTorch's functions of the same
// names do. Negative dimensions count from the end; bad arguments throw.
#pragma once

#include <cstdint>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim {

// Broadcasts to `sizes`, with stride 0 along the new dimensions.
Tensor Expand(const Tensor& self, IntSpan sizes);
Tensor Permute(const Tensor& self, IntSpan dims);
Tensor MoveDim(const Tensor& self, int64_t from, int64_t to);
Tensor Transpose(const Tensor& self, int64_t dim0, int64_t dim1);
Tensor Narrow(const Tensor& self, int64_t dim, int64_t start, int64_t length);
Tensor Slice(const Tensor& self, int64_t dim, std::optional<int64_t> start,
             std::optional<int64_t> end, int64_t step);
Tensor Select(const Tensor& self, int64_t dim, int64_t index);
Tensor Squeeze(const Tensor& self, int64_t dim);
Tensor Unsqueeze(const Tensor& self, int64_t dim);

// A view where the strides allow one, and a contiguous copy otherwise. One size may be -1.
Tensor Reshape(const Tensor& self, IntSpan sizes);
// Reshape that throws where it would copy.
Tensor View(const Tensor& self, IntSpan sizes);
// Reshape that merges the dimensions from `start_dim` to `end_dim`, inclusive.
Tensor Flatten(const Tensor& self, int64_t start_dim, int64_t end_dim);

// Reinterprets the bytes; the last dimension absorbs a change of element size.
Tensor ViewAsDType(const Tensor& self, DType dtype);
Tensor ViewAsReal(const Tensor& self);
Tensor ViewAsComplex(const Tensor& self);

}  // namespace aoti::shim
