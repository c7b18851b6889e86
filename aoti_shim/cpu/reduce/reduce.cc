#include "aoti_shim/cpu/reduce/reduce.h"

#include <functional>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/compare.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cpu/reduce/reduction.h"

namespace aoti::shim::cpu {
namespace {

constexpr int64_t kLongRow = 128;

// Gives `identity` where there is nothing to fold.
Tensor FoldOr(int64_t identity, Span<SpanKernel> kernels, const Reduction& reduction) {
  if (reduction.terms() > 0) return reduction.Fold(kernels);
  Tensor result = Tensor::Empty(ComputeType(reduction.lanes.dtype()), reduction.result_sizes);
  Fill(result, identity);
  return result;
}

Tensor Total(const Reduction& reduction) {
  return FoldOr(0, KernelsOf<2>(kOnNumbers, [](auto x, auto y) { return Wrapped(x) + Wrapped(y); }),
                reduction);
}

DType TotalType(const Tensor& self, std::optional<DType> dtype) {
  const DType type = dtype.value_or(IsIntegerOrBool(self.dtype()) ? DType::kInt64 : self.dtype());
  CheckDType(type, kBools | kNumbers);
  return type;
}

Tensor Extreme(Span<SpanKernel> kernels, const Tensor& self, IntSpan dims, bool keepdim) {
  CheckDType(self.dtype(), kBools | kReals);
  const Reduction reduction(self, dims, keepdim);
  Require(reduction.terms() > 0, "an empty dimension of ", self, " has no maximum or minimum");
  return Cast(reduction.Fold(kernels), self.dtype());
}

template <typename Function>
Tensor FoldFlags(bool identity, const Tensor& self, std::optional<IntSpan> dims, bool keepdim) {
  static constexpr SpanKernel kKernel = {DType::kBool, DType::kBool,
                                         KernelOf<uint8_t, 2, Function>().run};
  const DType dtype = self.dtype() == DType::kUInt8 ? DType::kUInt8 : DType::kBool;
  const Tensor flags = Cast(self, DType::kBool);
  if (dims && dims->empty()) return Cast(Clone(flags), dtype);
  return Cast(FoldOr(identity ? 1 : 0, {&kKernel, 1}, {flags, dims.value_or(IntSpan()), keepdim}),
              dtype);
}

}  // namespace

Tensor Sum(const Tensor& self, std::optional<IntSpan> dims, bool keepdim,
           std::optional<DType> dtype) {
  const DType type = TotalType(self, dtype);
  const IntSpan axes = dims.value_or(IntSpan());
  Tensor terms = Cast(self, type);
  // Dimensions that are not adjacent would be copied together, so the last one shrinks first.
  if (axes.size() > 1 && self.rank() > 2 && ToAxisSet(axes, self.rank())[self.rank() - 1] &&
      self.stride(-1) == 1 && self.size(-1) >= kLongRow) {
    terms = Total({terms, {-1}, true});
  }
  return Cast(Total({terms, axes, keepdim}), type);
}

Tensor SumOut(const Tensor& self, std::optional<IntSpan> dims, bool keepdim,
              std::optional<DType> dtype, const Tensor& out) {
  const DType type = dtype.value_or(out.dtype());
  Require(type == out.dtype(), "out must have dtype ", type, ", got ", out);
  WriteOut(out, Sum(self, dims, keepdim, type));
  return out;
}

Tensor Mean(const Tensor& self, std::optional<IntSpan> dims, bool keepdim,
            std::optional<DType> dtype) {
  const DType type = dtype.value_or(self.dtype());
  CheckDType(type, kFloats | kComplexes);
  const Reduction reduction(Cast(self, type), dims.value_or(IntSpan()), keepdim);
  return Cast(WithNumber<Divide>(Total(reduction), reduction.terms()), type);
}

Tensor Prod(const Tensor& self, std::optional<IntSpan> dims, bool keepdim,
            std::optional<DType> dtype) {
  const DType type = TotalType(self, dtype);
  const auto times = [](auto x, auto y) { return Times(x, y); };
  return Cast(FoldOr(1, KernelsOf<2>(kOnNumbers, times),
                     {Cast(self, type), dims.value_or(IntSpan()), keepdim}),
              type);
}

Tensor Amax(const Tensor& self, IntSpan dims, bool keepdim) {
  return Extreme(KernelsOf<2>(kOnReals, [](auto x, auto y) { return Larger(x, y); }), self, dims,
                 keepdim);
}

Tensor Amin(const Tensor& self, IntSpan dims, bool keepdim) {
  return Extreme(KernelsOf<2>(kOnReals, [](auto x, auto y) { return Smaller(x, y); }), self, dims,
                 keepdim);
}

Tensor All(const Tensor& self, std::optional<IntSpan> dims, bool keepdim) {
  return FoldFlags<std::bit_and<uint8_t>>(true, self, dims, keepdim);
}

Tensor Any(const Tensor& self, std::optional<IntSpan> dims, bool keepdim) {
  return FoldFlags<std::bit_or<uint8_t>>(false, self, dims, keepdim);
}

Tensor Hash(const Tensor& self, IntSpan dims, bool keepdim, int64_t mode) {
  CheckDType(self.dtype(), kBools | kReals);
  Require(mode == 0, "expected the mode 0, got ", mode);
  const Tensor wide = Cast(self, IsFloating(self.dtype()) ? DType::kFloat64 : DType::kInt64);
  const Reduction reduction(ViewAsDType(wide, DType::kInt64), dims, keepdim);
  Require(reduction.terms() > 0, "cannot hash an empty dimension of ", self);
  return ViewAsDType(reduction.Fold(KernelsOf<2>(kOnIntegers, std::bit_xor())), DType::kUInt64);
}

}  // namespace aoti::shim::cpu
