// What attention and its gradient share: the checks of their tensors, and the view of one head.
#pragma once

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/simd/gemm_problem.h"

namespace aoti::shim::cpu {

// Throws unless these are arguments of FlashAttention.
void CheckAttention(const Tensor& query, const Tensor& key, const Tensor& value, double dropout,
                    const Tensor& mask);

// The dtype that the arithmetic is done in.
DType AttentionType(DType dtype);

bool HasDenseFeatures(const Tensor& tensor);
Tensor WithDenseFeatures(const Tensor& tensor);

// The matrix of one head. It is absent if the tensor is undefined.
template <typename T>
Matrix<T> HeadOf(const Tensor& tensor, int64_t batch, int64_t head) {
  if (!tensor.defined()) return {};
  return {tensor.data<T>() + batch * tensor.stride(0) + head * tensor.stride(1), tensor.stride(2),
          tensor.rank() == 4 ? tensor.stride(3) : 1};
}

}  // namespace aoti::shim::cpu
