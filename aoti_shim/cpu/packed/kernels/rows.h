#pragma once

#include <aoti/dtype.h>

#include <cstddef>
#include <cstdint>

namespace aoti::shim::cpu {

// A matrix whose rows are contiguous. It is absent if `data` is null.
struct Rows {
  Rows From(int64_t row, int64_t col) const {
    if (data == nullptr) return {};
    const int64_t bytes = (row * stride + col) * static_cast<int64_t>(ElementSize(dtype));
    return {static_cast<std::byte*>(data) + bytes, dtype, stride};
  }

  template <typename T>
  T* Row(int64_t row) const {
    return static_cast<T*>(data) + row * stride;
  }

  void* data = nullptr;
  DType dtype = DType::kFloat32;
  int64_t stride = 0;  // In elements.
};

}  // namespace aoti::shim::cpu
