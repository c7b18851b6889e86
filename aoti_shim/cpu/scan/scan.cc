#include "aoti_shim/cpu/scan/scan.h"

#include <complex>
#include <functional>
#include <type_traits>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "base/small_float.h"

namespace aoti::shim::cpu {
namespace {

// PyTorch's accumulator widths, which decide the rounding. Integers are unsigned
// so that overflow wraps.
template <typename T>
using Accumulator = std::conditional_t<
    std::is_integral_v<T>, uint64_t,
    std::conditional_t<IsComplex(kDTypeOf<T>), std::complex<double>,
                       std::conditional_t<std::is_floating_point_v<T>, double, float>>>;

template <typename Combine>
Tensor Scan(const Tensor& self, int64_t dim, std::optional<DType> dtype, int identity) {
  const int64_t axis = WrapDim(dim, self.rank());
  const bool integral = IsIntegerOrBool(self.dtype());
  const Tensor input = Cast(self, dtype.value_or(integral ? DType::kInt64 : self.dtype()));
  Tensor result = Tensor::Empty(input.dtype(), input.sizes());
  VisitDTypeIn<float, int64_t, int32_t, double, BFloat16, Half, int16_t, int8_t, uint8_t,
               std::complex<float>, std::complex<double>>(input.dtype(), [&]<typename T>() {
    ForEachLane<T, T>(axis, {&result, &input}, [identity](Lane<T> out, Lane<T> in) {
      auto total = static_cast<Accumulator<T>>(identity);
      for (int64_t i = 0; i < in.size; ++i) {
        total = Combine()(total, static_cast<Accumulator<T>>(in[i]));
        out[i] = static_cast<T>(total);
      }
    });
  });
  return result;
}

}  // namespace

Tensor Cumsum(const Tensor& self, int64_t dim, std::optional<DType> dtype) {
  return Scan<std::plus<>>(self, dim, dtype, 0);
}

Tensor Cumprod(const Tensor& self, int64_t dim, std::optional<DType> dtype) {
  return Scan<std::multiplies<>>(self, dim, dtype, 1);
}

}  // namespace aoti::shim::cpu
