// Reduces runs of consecutive slices.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// `reduce` is "sum", "prod", "mean", "max" or "min". The segments are given by `offsets` or else by
// `lengths`, whose last dimension is `axis` and whose others are those of `data`. `unsafe` lets the
// lengths fall short of the data; nothing lets a segment leave it.
Tensor SegmentReduce(const Tensor& data, std::string_view reduce, const Tensor& lengths,
                     const Tensor& indices, const Tensor& offsets, int64_t axis, bool unsafe,
                     std::optional<double> initial);

// The gradient of `data`. Elements that tie for a maximum or a minimum share it equally.
Tensor SegmentReduceBackward(const Tensor& grad, const Tensor& output, const Tensor& data,
                             std::string_view reduce, const Tensor& lengths, const Tensor& offsets,
                             int64_t axis, std::optional<double> initial);

}  // namespace aoti::shim::cpu
