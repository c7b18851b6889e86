// Binary searches. Results are contiguous.
#pragma once

#include <optional>
#include <string_view>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Where each of `values` would go in the last dimension of `sequence`, which is a vector or has
// the leading sizes of `values`. It is sorted, or else `sorter` holds the indices that sort it.
Tensor SearchSorted(const Tensor& sequence, const Tensor& values, bool out_int32, bool right,
                    std::optional<std::string_view> side, const Tensor& sorter);

Tensor Bucketize(const Tensor& self, const Tensor& boundaries, bool out_int32, bool right);

// Whether each of `elements` occurs in `candidates`.
Tensor IsIn(const Tensor& elements, const Tensor& candidates, bool assume_unique, bool invert);

}  // namespace aoti::shim::cpu
