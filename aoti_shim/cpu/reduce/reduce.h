// Reductions. No `dims` means all of them, and results are contiguous.
#pragma once

#include <optional>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Converts `self` to `dtype` first. By default, bools and integers become int64.
Tensor Sum(const Tensor& self, std::optional<IntSpan> dims, bool keepdim,
           std::optional<DType> dtype);

// Sums in the dtype of `out`, and returns `out`.
Tensor SumOut(const Tensor& self, std::optional<IntSpan> dims, bool keepdim,
              std::optional<DType> dtype, const Tensor& out);

// These convert as Sum does, but Mean throws unless that gives a floating or complex dtype.
Tensor Mean(const Tensor& self, std::optional<IntSpan> dims, bool keepdim,
            std::optional<DType> dtype);
Tensor Prod(const Tensor& self, std::optional<IntSpan> dims, bool keepdim,
            std::optional<DType> dtype);

// NaN where any element is. Throws if a reduced dimension is empty.
Tensor Amax(const Tensor& self, IntSpan dims, bool keepdim);
Tensor Amin(const Tensor& self, IntSpan dims, bool keepdim);

// Whether no element is zero: as bools, or as uint8 for uint8. Here an empty `dims` reduces
// nothing.
Tensor All(const Tensor& self, std::optional<IntSpan> dims, bool keepdim);

// Likewise, whether some element is not zero.
Tensor Any(const Tensor& self, std::optional<IntSpan> dims, bool keepdim);

// The exclusive or of the elements' bits as int64 or float64, as a uint64. `mode` must be 0.
Tensor Hash(const Tensor& self, IntSpan dims, bool keepdim, int64_t mode);

}  // namespace aoti::shim::cpu
