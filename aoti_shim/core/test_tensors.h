// Small tensors for unit tests.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim {

// A contiguous float32 tensor that holds 0, 1, 2, ...
inline Tensor Iota(IntSpan sizes) {
  Tensor tensor = Tensor::Empty(DType::kFloat32, sizes);
  std::iota(tensor.data<float>(), tensor.data<float>() + tensor.numel(), 0.0F);
  return tensor;
}

template <typename T>
Tensor VectorOf(std::initializer_list<T> values) {
  Tensor tensor = Tensor::Empty(kDTypeOf<T>, {static_cast<int64_t>(values.size())});
  std::ranges::copy(values, tensor.data<T>());
  return tensor;
}

// The elements in row-major order, converted to T.
template <typename T = float>
std::vector<T> Values(const Tensor& tensor) {
  const Tensor dense = Contiguous(Cast(tensor, kDTypeOf<T>));
  return {dense.data<T>(), dense.data<T>() + dense.numel()};
}

}  // namespace aoti::shim
