#pragma once

#include <array>
#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Scales the trailing dimensions, `normalized_shape`, to a root mean square of 1, and then by
// `weight` if it is defined. Returns that, and the first of those factors in the compute type.
std::array<Tensor, 2> RmsNorm(const Tensor& input, IntSpan normalized_shape, const Tensor& weight,
                              std::optional<double> eps);

}  // namespace aoti::shim::cpu
