// Arguments that many operators share, and their checks.
#pragma once

#include <aoti/device.h>

#include <bitset>
#include <cstdint>
#include <optional>
#include <variant>

#include "aoti_shim/core/tensor.h"
#include "base/fail.h"

namespace aoti::shim::cpu {

// Throws kInvalidArgument with the concatenated parts unless `condition` holds.
template <typename... Parts>
[[gnu::always_inline]] inline void Require(bool condition, const Parts&... parts) {
  if (!condition) Fail(ErrorCode::kInvalidArgument, parts...);
}

// PyTorch's Scalar.
class Number {
 public:
  Number(bool value) : value_(value) {}
  Number(int value) : value_(int64_t{value}) {}
  Number(int64_t value) : value_(value) {}
  Number(double value) : value_(value) {}

  // bool, int64 or float32: the dtype of a tensor that is made from it.
  DType default_dtype() const;

  double ToDouble() const;

  // A tensor of rank 0. Throws if `dtype` cannot hold the number.
  Tensor ToTensor(DType dtype) const;

 private:
  std::variant<bool, int64_t, double> value_;
};

using AxisSet = std::bitset<kMaxRank>;

// The axes that `dims` names. Throws if one is out of range or repeated.
AxisSet ToAxisSet(IntSpan dims, int64_t rank);

// Throws kUnsupported unless a new tensor is to be strided and not pinned.
void CheckTensorOptions(std::optional<Layout> layout, std::optional<bool> pin_memory);

// Copies `result` into an operator's `out` argument, which must have its sizes.
void WriteOut(const Tensor& out, const Tensor& result);

// Throws unless `grad` suits a result of this dtype and these sizes.
void CheckGradient(const Tensor& grad, DType dtype, IntSpan sizes);

}  // namespace aoti::shim::cpu
