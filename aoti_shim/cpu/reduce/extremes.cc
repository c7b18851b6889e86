#include "aoti_shim/cpu/reduce/extremes.h"

#include <cmath>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cpu/reduce/reduce.h"

namespace aoti::shim::cpu {
namespace {

using Extreme = Tensor (*)(const Tensor&, IntSpan, bool);

// Finding the value takes vector code, and then a search for it stops half-way on average.
std::array<Tensor, 2> Locate(Extreme extreme, const Tensor& self, int64_t dim, bool keepdim) {
  const int64_t axis = WrapDim(dim, self.rank());
  const Tensor values = extreme(self, {axis}, true);
  const Tensor positions = Tensor::Empty(DType::kInt64, values.sizes());
  const Tensor wanted = Widened(values);
  const Tensor input = Widened(self);
  VisitReal(input.dtype(), [&]<typename T>() {
    ForEachLane<int64_t, T, T>(axis, {&positions, &wanted, &input},
                               [](Lane<int64_t> position, Lane<T> value, Lane<T> lane) {
                                 int64_t i = 0;
                                 for (const T best = value[0];
                                      i + 1 < lane.size && lane[i] != best && !std::isnan(lane[i]);)
                                   ++i;
                                 position[0] = i;
                               });
  });
  if (keepdim || self.rank() == 0) return {values, positions};
  return {Squeeze(values, axis), Squeeze(positions, axis)};
}

Tensor Position(Extreme extreme, const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  CheckDType(self.dtype(), kReals);
  if (dim) return Locate(extreme, self, *dim, keepdim)[1];
  return View(Locate(extreme, Reshape(self, {self.numel()}), 0, false)[1],
              Dims(keepdim ? self.rank() : 0, 1));
}

}  // namespace

std::array<Tensor, 2> MaxAlong(const Tensor& self, int64_t dim, bool keepdim) {
  return Locate(Amax, self, dim, keepdim);
}

Tensor Argmax(const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  return Position(Amax, self, dim, keepdim);
}

std::array<Tensor, 2> MinAlong(const Tensor& self, int64_t dim, bool keepdim) {
  return Locate(Amin, self, dim, keepdim);
}

Tensor Argmin(const Tensor& self, std::optional<int64_t> dim, bool keepdim) {
  return Position(Amin, self, dim, keepdim);
}

}  // namespace aoti::shim::cpu
