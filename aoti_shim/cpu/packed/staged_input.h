#pragma once

#include <cstddef>
#include <cstdint>

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/packed/kernels/rows.h"
#include "aoti_shim/cpu/packed/kernels/tiles.h"

namespace aoti::shim::cpu {

// A matrix with contiguous rows, or a vector as one row. Absent if `tensor` is undefined.
Rows RowsOf(const Tensor& tensor);

// `matrix`, or a copy of it whose rows are contiguous.
Tensor WithDenseRows(const Tensor& matrix);

// Converts between float32, bfloat16 and float16. Both tensors are dense, with equal strides.
void ConvertFloats(const Tensor& to, const Tensor& from);

// Rows of activations in the form that a kernel takes. They are copied only if they must be.
class StagedInput {
 public:
  // Each row is readable up to `padded_cols`. A byte q stands for q - `zero_point`.
  StagedInput(Rows from, int64_t rows, int64_t cols, int64_t padded_cols, InputForm form,
              int32_t zero_point);

  const std::byte* data() const { return data_; }
  int64_t row_bytes() const { return row_bytes_; }
  // What is still to be taken from each element.
  int32_t zero_point() const { return zero_point_; }

 private:
  Storage copy_;
  const std::byte* data_;
  int64_t row_bytes_;
  int32_t zero_point_;
};

}  // namespace aoti::shim::cpu
