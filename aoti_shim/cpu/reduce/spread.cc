#include "aoti_shim/cpu/reduce/spread.h"

#include <algorithm>
#include <cmath>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/checks/promotion.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/compare.h"
#include "aoti_shim/cpu/pointwise/complex.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cpu/pointwise/power.h"
#include "aoti_shim/cpu/pointwise/unary.h"
#include "aoti_shim/cpu/reduce/reduce.h"

namespace aoti::shim::cpu {
namespace {

DType RealTypeOf(DType dtype) { return Real(Tensor::Empty(dtype, {})).dtype(); }

}  // namespace

std::array<Tensor, 2> VarianceAndMean(const Tensor& self, std::optional<IntSpan> dims,
                                      std::optional<Number> correction, bool keepdim) {
  CheckDType(self.dtype(), kFloats | kComplexes);
  const Tensor x = Widened(self);
  const Tensor mean = Mean(x, dims, true, std::nullopt);
  const Tensor squares = Map(kOnInexact, x.dtype(), {&x, &mean}, [](auto value, auto center) {
    const auto distance = value - center;
    return std::real(distance) * std::real(distance) + std::imag(distance) * std::imag(distance);
  });
  const Tensor total = Sum(squares, dims, keepdim, std::nullopt);
  const int64_t terms = self.numel() / std::max<int64_t>(mean.numel(), 1);
  const double divisor =
      std::max(static_cast<double>(terms) - correction.value_or(1).ToDouble(), 0.0);
  return {Cast(WithNumber<Divide>(total, divisor), RealTypeOf(self.dtype())),
          Cast(View(mean, total.sizes()), self.dtype())};
}

Tensor VectorNorm(const Tensor& self, Number order, std::optional<IntSpan> dims, bool keepdim,
                  std::optional<DType> dtype) {
  CheckDType(self.dtype(), kFloats | kComplexes);
  const DType type = dtype.value_or(self.dtype());
  Require(IsComplex(type) == IsComplex(self.dtype()) && PromoteTypes(type, self.dtype()) == type,
          "cannot compute the norm of ", self, " as ", type);
  const double p = order.ToDouble();
  const Tensor x = Cast(self, ComputeType(type));
  const Tensor sizes = p == 2 && !IsComplex(type) ? x : Abs(x);
  const IntSpan axes = dims.value_or(IntSpan());
  const auto total = [&](const Tensor& terms) { return Sum(terms, axes, keepdim, sizes.dtype()); };
  Tensor norm;
  if (p == 0) {
    norm = total(WithNumber<NotEqual>(sizes, 0));
  } else if (std::isinf(p)) {
    norm = (p > 0 ? Amax : Amin)(sizes, axes, keepdim);
  } else {
    Require(p > 0 || self.numel() > 0 || total(sizes).numel() == 0, "an empty dimension of ", self,
            " has no norm of order ", p);
    norm = PowerOfTensor(total(p == 1 ? sizes : PowerOfTensor(sizes, p)), 1 / p);
  }
  return Cast(norm, RealTypeOf(type));
}

}  // namespace aoti::shim::cpu
