#include "aoti_shim/cpu/fft/fft.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_NUMERICS_OPS(ops) {
  ops.Def("aten::_fft_c2r", cpu::FftComplexToReal,
          "(Tensor self, int[] dim, int normalization, SymInt last_dim_size) -> Tensor");
}

}  // namespace aoti::proxy
