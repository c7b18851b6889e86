// The products of a mixture of experts, in which each group of tokens has its own matrix.
#pragma once

#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// torch._grouped_mm. An operand of rank 3 has a matrix for each group, and one of rank 2 is
// cut at `ends`: `a` into rows, `b` into columns, or both along the dimension they share.
// What lies past the last group is zero. Like PyTorch, it refuses a bias and another dtype.
Tensor GroupedMm(const Tensor& a, const Tensor& b, const Tensor& ends, const Tensor& bias,
                 std::optional<DType> dtype);

// GroupedMm of tokens[rows, k] and experts[groups, k, n], which transformers calls where
// PyTorch cannot compile its own.
Tensor ApplyExperts(const Tensor& tokens, const Tensor& experts, const Tensor& ends);

// GroupedMm with another device's products.
struct GroupKernels {
  Tensor (*new_result)(const Tensor& like, IntSpan sizes);
  void (*mm)(const Tensor& out, const Tensor& a, const Tensor& b);
  void (*bmm)(const Tensor& out, const Tensor& a, const Tensor& b);
};

Tensor MultiplyGroups(const GroupKernels& kernels, const Tensor& a, const Tensor& b,
                      const Tensor& ends, const Tensor& bias, std::optional<DType> dtype);

}  // namespace aoti::shim::cpu
