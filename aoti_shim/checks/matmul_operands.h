#pragma once

#include <cstdint>

#include "aoti_shim/core/tensor.h"
#include "base/fail.h"

namespace aoti::shim::cpu {

// Throws unless `out` can take the product of `a` and `b`, all of that rank, plus `addend`, which
// may be null. It holds on any device. Inline, as a small product takes tens of nanoseconds.
inline void CheckProduct(int64_t rank, const Tensor& out, const Tensor& a, const Tensor& b,
                         const Tensor* addend) {
  if (a.rank() != rank || b.rank() != rank) {
    Fail(ErrorCode::kInvalidArgument, "expected two tensors of rank ", rank, ", got ", a, " and ",
         b);
  }
  if (a.size(-1) != b.size(-2) || (rank == 3 && a.size(0) != b.size(0))) {
    Fail(ErrorCode::kInvalidArgument, "cannot multiply ", a, " by ", b, ": expected sizes ",
         rank == 3 ? "[b, m, k] and [b, k, n]" : "[m, k] and [k, n]");
  }
  if (out.rank() != rank || out.size(0) != a.size(0) || out.size(-2) != a.size(-2) ||
      out.size(-1) != b.size(-1)) {
    Fail(ErrorCode::kInvalidArgument, "the product of ", a, " and ", b,
         " does not fit the output, ", out);
  }
  for (const Tensor* tensor : {&b, &out, addend}) {
    if (tensor != nullptr && tensor->dtype() != a.dtype()) {
      Fail(ErrorCode::kInvalidArgument, "expected tensors of one dtype, got ", a, " and ", *tensor);
    }
  }
  if (addend != nullptr) {
    bool broadcasts = addend->rank() <= rank;
    for (int64_t dim = -addend->rank(); broadcasts && dim < 0; ++dim) {
      broadcasts = addend->size(dim) == 1 || addend->size(dim) == out.size(dim);
    }
    if (!broadcasts) {
      Fail(ErrorCode::kInvalidArgument, "cannot broadcast ", *addend, " to the product, ", out);
    }
  }
  out.CheckWritable();
}

}  // namespace aoti::shim::cpu
