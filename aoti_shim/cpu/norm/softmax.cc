#include "aoti_shim/cpu/norm/softmax.h"

#include <cmath>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/compare.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cpu/pointwise/unary.h"
#include "aoti_shim/cpu/reduce/reduce.h"

namespace aoti::shim::cpu {
namespace {

// `self` less the maximum of each lane, whose exponential cannot overflow.
Tensor Shifted(const Tensor& self, int64_t dim, bool half_to_float) {
  CheckDType(self.dtype(), kFloats);
  Require(!half_to_float, "half_to_float is for GPUs alone");
  const int64_t axis = WrapDim(dim, self.rank());
  const Tensor x = Contiguous(Widened(self));
  return x.numel() == 0 ? x : Subtract(x, Amax(x, {axis}, true), 1);
}

Tensor Total(const Tensor& self, int64_t dim) {
  return Sum(self, IntSpan{dim}, true, std::nullopt);
}

}  // namespace

Tensor Softmax(const Tensor& self, int64_t dim, bool half_to_float) {
  const Tensor weights = Exp(Shifted(self, dim, half_to_float));
  return Cast(Multiply(weights, Reciprocal(Total(weights, dim))), self.dtype());
}

Tensor LogSoftmax(const Tensor& self, int64_t dim, bool half_to_float) {
  const Tensor shifted = Shifted(self, dim, half_to_float);
  return Cast(Subtract(shifted, Log(Total(Exp(shifted), dim)), 1), self.dtype());
}

Tensor SafeSoftmax(const Tensor& self, int64_t dim, std::optional<DType> dtype) {
  Tensor result = Softmax(Cast(self, dtype.value_or(self.dtype())), dim, false);
  if (self.numel() == 0) return result;
  const Tensor is_masked = WithNumber<Equal>(Amax(self, {dim}, true), -double{INFINITY});
  return MaskedFill(result, is_masked, ScalarTensor(0.0));
}

}  // namespace aoti::shim::cpu
