// self[indices], and its relatives that pick elements by position.
#pragma once

#include <aoti/span.h>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Each of `indices` is undefined, which keeps a dimension whole; or holds integers, of which the
// negative count from the end; or is a mask over as many dimensions as it has.
Tensor Index(const Tensor& self, Span<Tensor> indices);

// self[indices] = values, or += if `accumulate`.
Tensor IndexPut(const Tensor& self, Span<Tensor> indices, const Tensor& values, bool accumulate);
// If `out` is `self`, only the indexed elements are touched.
void IndexPutOut(const Tensor& out, const Tensor& self, Span<Tensor> indices, const Tensor& values,
                 bool accumulate);

// These index `self` as if it were flattened.
Tensor Take(const Tensor& self, const Tensor& index);
Tensor Put(const Tensor& self, const Tensor& index, const Tensor& source, bool accumulate);

}  // namespace aoti::shim::cpu
