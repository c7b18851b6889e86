#include "aoti_shim/cpu/quantized/int8.h"

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/packed/linear.h"
#include "aoti_shim/cpu/packed/staged_input.h"
#include "aoti_shim/cpu/quantized/operands.h"

namespace aoti::shim::cpu {

void IntMmOut(const Tensor& out, const Tensor& self, const Tensor& mat2) {
  CheckDType(self.dtype(), kBytes);
  CheckDType(mat2.dtype(), {DType::kInt8});
  CheckDType(out.dtype(), {DType::kInt32});
  CheckMultipliable(self, mat2);
  const Dims sizes = {self.size(0), mat2.size(1)};
  const bool in_place = sizes == out.sizes() && out.is_contiguous() && !MayOverlap(out, self) &&
                        !MayOverlap(out, mat2);
  if (in_place) out.CheckWritable();
  const Tensor sums = in_place ? out : Tensor::Empty(DType::kInt32, sizes);
  PlainLinear(self, 0, Transpose(mat2, 0, 1), {.out = RowsOf(sums)});
  if (!in_place) WriteOut(out, sums);
}

Tensor WeightInt8PackMm(const Tensor& self, const Tensor& weight, const Tensor& scales) {
  CheckDType(self.dtype(), kActivations);
  CheckDType(weight.dtype(), {DType::kInt8});
  Require(self.rank() == 2 && weight.rank() == 2 && self.size(1) == weight.size(1),
          "expected an [m, k] input and an [n, k] weight, got ", self, " and ", weight);
  const int64_t n = weight.size(0);
  Require(scales.rank() == 1 && scales.size(0) == n && scales.dtype() == self.dtype(), "expected ",
          n, " scales of the input's dtype, got ", scales);
  if (self.numel() == 0 || n == 0) return Zeros(self.dtype(), {self.size(0), n});
  Tensor result = Tensor::Empty(self.dtype(), {self.size(0), n});
  const Tensor factors = WithDenseRows(scales);
  const PanelLayout layout = {.format = WordFormat::kInt8,
                              .group_outputs = n,
                              .tap_depth = self.size(1),
                              .for_digits = true};
  WithPanels(layout, weight, [&](const Panels& panels) {
    WeightOnlyLinear(self, weight, panels, {.out = RowsOf(result), .scales = RowsOf(factors)});
  });
  return result;
}

}  // namespace aoti::shim::cpu
