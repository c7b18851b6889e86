// PyTorch's type promotion.
#pragma once

#include <aoti/dtype.h>
#include <aoti/span.h>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// torch.promote_types. Throws for a pair that PyTorch does not promote.
DType PromoteTypes(DType a, DType b);

// torch.result_type of one or more tensors. A tensor of rank 0 yields to one with
// dimensions, and a number to any tensor, unless it is of a higher category:
// bool, integer, floating or complex.
DType ResultType(Span<const Tensor*> tensors);
DType ResultType(const Tensor& tensor, Number number);

}  // namespace aoti::shim::cpu
