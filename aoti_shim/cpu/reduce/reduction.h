// What every reduction shares: its `dim` and `keepdim` arguments, and the loops.
#pragma once

#include "aoti_shim/core/tensor.h"
#include "aoti_shim/cpu/pointwise/spans.h"

namespace aoti::shim::cpu {

struct Reduction {
  // No `dims` means all of them. Throws if one is out of range or repeated.
  Reduction(const Tensor& self, IntSpan dims, bool keepdim);

  // How many elements each result stands for.
  int64_t terms() const { return lanes.size(-1); }

  // Combines them, in no stated order, with the kernel for the input's dtype, which must be
  // associative. There must be some. The result is contiguous, and of the kernel's type.
  Tensor Fold(Span<SpanKernel> kernels) const;

  // The input's kept dimensions, and then one for all the reduced ones. A view where the strides
  // allow one.
  Tensor lanes;
  Dims result_sizes;
};

}  // namespace aoti::shim::cpu
