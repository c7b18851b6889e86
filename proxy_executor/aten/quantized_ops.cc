#include "aoti_shim/cpu/pool/pool.h"
#include "aoti_shim/cpu/quantized/int4.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_OPS(ops) {
  ops.Def("aten::_convert_weight_to_int4pack_for_cpu", cpu::ConvertWeightToInt4Pack,
          "(Tensor self, int innerKTiles) -> Tensor");
  ops.Def("aten::_weight_int4pack_mm_for_cpu", cpu::WeightInt4PackMm,
          "(Tensor self, Tensor mat2, int qGroupSize, Tensor qScaleAndZeros) -> Tensor");
  ops.Def("quantized::max_pool2d", cpu::MaxPoolOfBytes,
          "(Tensor qx, int[] kernel_size, int[] stride, int[] padding, "
          "int[] dilation, bool ceil_mode) -> Tensor");
}

}  // namespace aoti::proxy
