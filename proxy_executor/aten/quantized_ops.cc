#include "aoti_shim/cpu/pool/pool.h"
#include "aoti_shim/cpu/quantized/int4.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_OPS(ops) {
  ops.Def<cpu::ConvertWeightToInt4Pack>("aten::_convert_weight_to_int4pack_for_cpu",
                                        "(Tensor self, int innerKTiles) -> Tensor");
  ops.Def<cpu::WeightInt4PackMm>(
      "aten::_weight_int4pack_mm_for_cpu",
      "(Tensor self, Tensor mat2, int qGroupSize, Tensor qScaleAndZeros) -> Tensor");
  ops.Def<cpu::MaxPoolOfBytes>("quantized::max_pool2d",
                               "(Tensor qx, int[] kernel_size, int[] stride, int[] padding, "
                               "int[] dilation, bool ceil_mode) -> Tensor");
}

}  // namespace aoti::proxy
