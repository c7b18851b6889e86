#include "aoti_shim/checks/arguments.h"

#include <cmath>
#include <type_traits>

#include "aoti_shim/core/copy.h"
#include "base/small_float.h"

namespace aoti::shim::cpu {
namespace {

// As in PyTorch, a negative integer may wrap into an unsigned dtype, and a float may not.
bool FitsInteger(long double value, bool may_wrap, DType dtype) {
  const bool is_signed = ToDLPack(dtype).code == kDLInt;
  const long double end = std::ldexp(1.0L, ToDLPack(dtype).bits - (is_signed ? 1 : 0));
  const long double lowest = is_signed ? -end : may_wrap ? 1 - end : 0;
  return value >= lowest && value <= end - 1;
}

}  // namespace

DType Number::default_dtype() const {
  if (std::holds_alternative<bool>(value_)) return DType::kBool;
  return std::holds_alternative<int64_t>(value_) ? DType::kInt64 : DType::kFloat32;
}

double Number::ToDouble() const {
  return std::visit([](auto value) { return static_cast<double>(value); }, value_);
}

Tensor Number::ToTensor(DType dtype) const {
  const auto convert = [dtype]<typename T>(T value) {
    const auto require = [&](bool fits) {
      Require(fits, "the value ", value, " does not fit dtype ", dtype);
    };
    if (IsInteger(dtype)) require(FitsInteger(value, std::is_integral_v<T>, dtype));
    Tensor result = Cast(ScalarTensor(value), dtype);
    if (std::isfinite(static_cast<double>(value))) require(std::isfinite(Item<double>(result)));
    return result;
  };
  return std::visit(convert, value_);
}

AxisSet ToAxisSet(IntSpan dims, int64_t rank) {
  AxisSet axes;
  for (const int64_t dim : dims) {
    const int64_t axis = WrapDim(dim, rank);
    Require(!axes[axis], "dimension ", axis, " appears twice in ", dims);
    axes[axis] = true;
  }
  return axes;
}

void CheckTensorOptions(std::optional<Layout> layout, std::optional<bool> pin_memory) {
  if (layout.value_or(Layout::kStrided) != Layout::kStrided) {
    Fail(ErrorCode::kUnsupported, "only the strided layout is supported");
  }
  if (pin_memory.value_or(false)) Fail(ErrorCode::kUnsupported, "pinned memory is not supported");
}

void WriteOut(const Tensor& out, const Tensor& result) {
  Require(out.sizes() == result.sizes(), "out must have sizes ", result.sizes(),
          " as it cannot be resized, got ", out);
  Copy(out, result);
}

void CheckGradient(const Tensor& grad, DType dtype, IntSpan sizes) {
  Require(grad.dtype() == dtype && grad.sizes() == sizes, "expected a gradient of ", dtype, sizes,
          ", got ", grad);
}

}  // namespace aoti::shim::cpu
