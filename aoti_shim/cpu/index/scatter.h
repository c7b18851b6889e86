// Operators that index one dimension. An index may not be negative, except in IndexFill.
// Where indices repeat, values land in order, so the last one stays.
#pragma once

#include <cstdint>
#include <string_view>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// In these, `index` has the rank of `self` and names one element for each of its own.
Tensor Gather(const Tensor& self, int64_t dim, const Tensor& index);

// `out` may be `self`, and then only the indexed elements are written.
void ScatterOut(const Tensor& out, const Tensor& self, int64_t dim, const Tensor& index,
                const Tensor& src);
void ScatterValueOut(const Tensor& out, const Tensor& self, int64_t dim, const Tensor& index,
                     Number value);
void ScatterReduceOut(const Tensor& out, const Tensor& self, int64_t dim, const Tensor& index,
                      const Tensor& src, std::string_view reduce, bool include_self);

// A tensor that serves as the `src` of a scatter of one value.
Tensor ScatterSource(const Tensor& self, const Tensor& index, Number value);

// In these, `index` is a vector that names whole slices of `self`.
Tensor IndexCopy(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source);
Tensor IndexAdd(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                Number alpha);
Tensor IndexReduce(const Tensor& self, int64_t dim, const Tensor& index, const Tensor& source,
                   std::string_view reduce, bool include_self);
Tensor IndexFill(const Tensor& self, int64_t dim, const Tensor& index, Number value);

// These return `self`. The second takes its value from a tensor of rank 0.
Tensor IndexFillInPlace(const Tensor& self, int64_t dim, const Tensor& index, Number value);
Tensor IndexFillInPlaceFrom(const Tensor& self, int64_t dim, const Tensor& index,
                            const Tensor& value);

}  // namespace aoti::shim::cpu
