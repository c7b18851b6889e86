#include "aoti_shim/cpu/pointwise/complex.h"

#include <cmath>
#include <complex>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/checks/promotion.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pointwise/map.h"

namespace aoti::shim::cpu {
namespace {

template <typename Function>
Tensor Combine(const Tensor& a, const Tensor& b, Function function) {
  CheckDType(a.dtype(), {DType::kFloat16, DType::kFloat32, DType::kFloat64});
  Require(a.dtype() == b.dtype(), "expected two tensors of one dtype, got ", a, " and ", b);
  const DType dtype = PromoteTypes(a.dtype(), DType::kComplex32);
  const Tensor out = EmptyPointwise(ComputeType(dtype), {&a, &b});
  const Tensor left = Expand(Cast(a, ComputeType(a.dtype())), out.sizes());
  const Tensor right = Expand(Cast(b, left.dtype()), out.sizes());
  VisitDTypeIn<float, double>(left.dtype(), [&]<typename T>() {
    ForEachElement<std::complex<T>, T, T>(
        {&out, &left, &right}, [function](std::complex<T>& z, T x, T y) { z = function(x, y); });
  });
  return Cast(out, dtype);
}

}  // namespace

Tensor Complex(const Tensor& real, const Tensor& imag) {
  return Combine(real, imag, [](auto x, auto y) { return std::complex(x, y); });
}

Tensor Polar(const Tensor& magnitude, const Tensor& angle) {
  // std::polar is undefined for a negative magnitude.
  return Combine(magnitude, angle, [](auto r, auto theta) {
    return std::complex(r * std::cos(theta), r * std::sin(theta));
  });
}

Tensor Real(const Tensor& self) {
  return IsComplex(self.dtype()) ? Select(ViewAsReal(self), -1, 0) : self;
}

Tensor Imag(const Tensor& self) { return Select(ViewAsReal(self), -1, 1); }

}  // namespace aoti::shim::cpu
