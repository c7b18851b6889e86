// What every reduction shares: its `dim` and `keepdim` arguments.
#pragma once

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

struct Reduction {
  // No `dims` means all of them. Throws if one is out of range or repeated.
  Reduction(const Tensor& self, IntSpan dims, bool keepdim);

  // The input as a matrix, with a row for each element of the result. A view where
  // the strides allow one.
  Tensor rows;
  Dims result_sizes;
};

}  // namespace aoti::shim::cpu
