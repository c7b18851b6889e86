// How far elements lie from their mean, or from zero. Results are real and contiguous.
#pragma once

#include <array>
#include <optional>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// The variance, whose divisor is the number of elements less `correction` (by default 1), and the
// mean.
std::array<Tensor, 2> VarianceAndMean(const Tensor& self, std::optional<IntSpan> dims,
                                      std::optional<Number> correction, bool keepdim);

// torch.linalg.vector_norm.
Tensor VectorNorm(const Tensor& self, Number order, std::optional<IntSpan> dims, bool keepdim,
                  std::optional<DType> dtype);

}  // namespace aoti::shim::cpu
