#include "aoti_shim/cpu/scan/running.h"

#include <cmath>
#include <complex>
#include <limits>
#include <utility>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"

namespace aoti::shim::cpu {
namespace {

std::array<Tensor, 2> RunningExtreme(const Tensor& self, int64_t dim, bool largest) {
  CheckDType(self.dtype(), kBools | kReals);
  const int64_t axis = WrapDim(dim, self.rank());
  const Tensor input = Cast(self, ComputeType(self.dtype()));
  const Tensor values = Tensor::Empty(input.dtype(), self.sizes());
  const Tensor indices = Tensor::Empty(DType::kInt64, self.sizes());
  VisitReal(input.dtype(), [&]<typename T>() {
    const auto scan = [largest](Lane<T> value, Lane<int64_t> index, Lane<T> in) {
      int64_t best = 0;
      for (int64_t i = 0; i < in.size; ++i) {
        if (std::isnan(in[i]) || (largest ? in[i] >= in[best] : in[i] <= in[best])) best = i;
        value[i] = in[best];
        index[i] = best;
      }
    };
    ForEachLane<T, int64_t, T>(axis, {&values, &indices, &input}, scan);
  });
  return {Cast(values, self.dtype()), indices};
}

double LogOnePlus(double x) { return std::log1p(x); }
std::complex<double> LogOnePlus(std::complex<double> x) { return std::log(1.0 + x); }

template <typename T>
T LogAddExp(T low, T high) {
  if (std::real(low) > std::real(high)) std::swap(low, high);
  // Equal infinities, whose difference is NaN.
  if (std::isinf(std::real(low)) && std::real(low) == std::real(high)) {
    return std::real(low) < 0 ? high : std::log(std::exp(low) + std::exp(high));
  }
  return high + LogOnePlus(std::exp(low - high));
}

}  // namespace

std::array<Tensor, 2> Cummax(const Tensor& self, int64_t dim) {
  return RunningExtreme(self, dim, /*largest=*/true);
}

std::array<Tensor, 2> Cummin(const Tensor& self, int64_t dim) {
  return RunningExtreme(self, dim, /*largest=*/false);
}

Tensor LogCumsumExp(const Tensor& self, int64_t dim) {
  CheckDType(self.dtype(), kFloats | kComplexes);
  const int64_t axis = WrapDim(dim, self.rank());
  const Tensor result =
      Tensor::Empty(IsComplex(self.dtype()) ? DType::kComplex128 : DType::kFloat64, self.sizes());
  Copy(result, self);
  VisitDTypeIn<double, std::complex<double>>(result.dtype(), [&]<typename T>() {
    ForEachLane<T>(axis, {&result}, [](Lane<T> lane) {
      T total = -std::numeric_limits<double>::infinity();
      for (int64_t i = 0; i < lane.size; ++i) lane[i] = total = LogAddExp(total, lane[i]);
    });
  });
  return Cast(result, self.dtype());
}

}  // namespace aoti::shim::cpu
