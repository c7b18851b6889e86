// What every pointwise operator shares: broadcasting, casts and the result's strides.
#pragma once

#include <aoti/span.h>

#include "aoti_shim/core/function_ref.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// An uninitialised tensor of the inputs' broadcast sizes, with the strides that
// PyTorch gives a pointwise result: in the order of the inputs' own, where an
// earlier input overrules a later one.
Tensor EmptyPointwise(DType dtype, Span<const Tensor*> inputs);

// Converts `a` and `b` to `dtype` and returns a result of that dtype. The tensors
// that `kernel` gets are of one shape, and of ComputeType(dtype).
Tensor MapBinary(const Tensor& a, const Tensor& b, DType dtype,
                 FunctionRef<void(const Tensor& out, const Tensor& a, const Tensor& b)> kernel);

}  // namespace aoti::shim::cpu
