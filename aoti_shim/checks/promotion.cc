#include "aoti_shim/checks/promotion.h"

#include <optional>
#include <utility>

#include "aoti_shim/checks/dtypes.h"

namespace aoti::shim::cpu {
namespace {

int Category(DType dtype) {
  if (IsIntegerOrBool(dtype)) return IsBool(dtype) ? 0 : 1;
  return IsComplex(dtype) ? 3 : 2;
}

// The narrowest complex dtype that holds a floating one.
DType ComplexOf(DType floating) {
  if (floating == DType::kFloat16) return DType::kComplex32;
  return floating == DType::kFloat64 ? DType::kComplex128 : DType::kComplex64;
}

// `weak` counts only where its category is higher, and then keeps the precision of `strong`.
DType PromoteWeakly(DType strong, DType weak) {
  if (Category(weak) <= Category(strong)) return strong;
  return IsFloating(strong) ? ComplexOf(strong) : weak;
}

}  // namespace

DType PromoteTypes(DType a, DType b) {
  if (a == b) return a;
  if (Category(a) < Category(b)) std::swap(a, b);
  constexpr DTypeSet kOrdinary = kBools | kNumbers;
  const bool promotable = (kOrdinary.contains(a) && kOrdinary.contains(b)) ||
                          (kFloats.contains(a) && kWideUnsigned.contains(b));
  Require(promotable, "dtypes ", a, " and ", b, " have no common dtype; convert one of them");
  if (IsComplex(a) && IsFloating(b)) return PromoteTypes(a, ComplexOf(b));
  if (Category(a) != Category(b)) return a;
  if (ElementSize(a) != ElementSize(b)) return ElementSize(a) > ElementSize(b) ? a : b;
  // What is left is int8 with uint8, and float16 with bfloat16.
  return IsInteger(a) ? DType::kInt16 : DType::kFloat32;
}

DType ResultType(Span<const Tensor*> tensors) {
  std::optional<DType> dimensioned;
  std::optional<DType> scalar;
  for (const Tensor* tensor : tensors) {
    std::optional<DType>& group = tensor->rank() > 0 ? dimensioned : scalar;
    group = PromoteTypes(group.value_or(tensor->dtype()), tensor->dtype());
  }
  if (dimensioned && scalar) return PromoteWeakly(*dimensioned, *scalar);
  return dimensioned ? *dimensioned : scalar.value();
}

DType ResultType(const Tensor& tensor, Number number) {
  return PromoteWeakly(tensor.dtype(), number.default_dtype());
}

}  // namespace aoti::shim::cpu
