// What the quantized operators share in checking and preparing their operands.
#pragma once

#include <cstdint>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/tensor.h"
#include "base/function_ref.h"

namespace aoti::shim::cpu {

inline constexpr DTypeSet kBytes = {DType::kUInt8, DType::kInt8};
inline constexpr DTypeSet kActivations = {DType::kFloat32, DType::kBFloat16, DType::kFloat16};

// Throws unless `a` is [m, k] and `b` is [k, n].
void CheckMultipliable(const Tensor& a, const Tensor& b);

// `self` as contiguous float32: itself, if it already is.
Tensor ToFloats(const Tensor& self);

// A contiguous float32 copy.
Tensor CopyToFloats(const Tensor& self);

// Calls `body(index, elements)` in parallel on each row, along the last dimension,
// of a contiguous float32 tensor.
void ForEachRow(const Tensor& floats, FunctionRef<void(int64_t, float*)> body);

// What `make` derives from `weight`, which is computed only once if the weight is
// constant. `options` must cover all else that `make` depends on.
template <typename Make>
auto DeriveFrom(const Tensor& weight, IntSpan options, const Make& make) {
  if (!weight.is_constant()) return make();
  // A type for each caller keeps their entries apart.
  struct Entry {
    decltype(make()) value;
  };
  return weight.storage()
      .Derived<Entry>(ViewKey(weight, options).get(), [&] { return Entry{make()}; })
      .value;
}

}  // namespace aoti::shim::cpu
