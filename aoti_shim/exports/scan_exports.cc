// Cumulative operators.

#include <cstdint>

#include "aoti_shim/cpu/scan/scan.h"
#include "aoti_shim/exports/adapter.h"

namespace aoti::shim {

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cpu_cumsum, AtenTensorHandle self, int64_t dim,
                   int32_t* dtype, AtenTensorHandle* out) {
  return CallOp("cumsum", cpu::Cumsum, Returns(out), self, dim, OptionalDTypeCode{dtype});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cpu_cumprod, AtenTensorHandle self, int64_t dim,
                   int32_t* dtype, AtenTensorHandle* out) {
  return CallOp("cumprod", cpu::Cumprod, Returns(out), self, dim, OptionalDTypeCode{dtype});
}

}  // namespace aoti::shim
