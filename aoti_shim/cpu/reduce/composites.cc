#include "aoti_shim/cpu/reduce/composites.h"

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/compare.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cpu/pointwise/unary.h"
#include "aoti_shim/cpu/reduce/reduce.h"
#include "aoti_shim/cpu/reduce/spread.h"

namespace aoti::shim::cpu {

Tensor LogSumExp(const Tensor& self, IntSpan dims, bool keepdim) {
  Require(!dims.empty() || self.rank() == 0, "expected a dimension to reduce");
  const DType dtype = InexactType(self.dtype());
  const Tensor x = Widened(Cast(self, dtype));
  // The largest is taken out of the powers, which could overflow.
  Tensor shift = Zeros(x.dtype(), {});
  if (x.numel() > 0) {
    const Tensor real = IsComplex(dtype) ? Select(ViewAsReal(x), -1, 0) : x;
    const Tensor largest = Amax(real, dims, /*keepdim=*/true);
    shift = Where(IsInfinite(largest), Zeros(largest.dtype(), {}), largest);
  }
  const Tensor sums = Sum(Exp(Subtract(x, shift, 1)), dims, keepdim, std::nullopt);
  return Cast(Add(Log(sums), x.numel() > 0 ? Reshape(shift, sums.sizes()) : shift, 1), dtype);
}

std::array<Tensor, 2> WeightNorm(const Tensor& directions, const Tensor& lengths, int64_t dim) {
  CheckDType(directions.dtype(), kFloats);
  const int64_t axis = WrapDim(dim, directions.rank());
  Require(lengths.dtype() == directions.dtype() && lengths.numel() == directions.size(axis),
          "expected a length for each slice of ", directions, ", got ", lengths);
  const Tensor slices = Unsqueeze(Widened(directions), -1);  // So that there is one to reduce.
  Dims others;
  for (int64_t i = 0; i < slices.rank(); ++i) {
    if (i != axis) others.push_back(i);
  }
  const Tensor norms = VectorNorm(slices, 2, others, /*keepdim=*/true, std::nullopt);
  const Tensor scaled = Multiply(slices, Divide(Reshape(lengths, norms.sizes()), norms));
  return {Contiguous(Cast(Squeeze(scaled, -1), directions.dtype())),
          Reshape(norms, lengths.sizes())};
}

}  // namespace aoti::shim::cpu
