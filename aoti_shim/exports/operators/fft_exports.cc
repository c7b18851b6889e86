// Fourier transforms.

#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/fft/fft.h"

namespace aoti::shim {

AOTI_SHIM_OP(
    aoti_torch_cpu__fft_c2c,
    NeedsNumerics(
        "aten::_fft_c2c(Tensor self, SymInt[] dim, int normalization, bool forward) -> Tensor"),
    AtenTensorHandle self, const int64_t* dims, int64_t dim_count, int64_t normalization,
    int32_t forward, AtenTensorHandle* out) {
  return CallOp("_fft_c2c", cpu::FftComplexToComplex, Returns(out), self, IntList{dims, dim_count},
                normalization, forward != 0);
}

// Its name in older versions of PyTorch.
AOTI_SHIM_FUNCTION_THAT(kOnlyReads | kNeedsNumerics, aoti_torch__fft_c2c, AtenTensorHandle self,
                        const int64_t* dims, int64_t dim_count, int64_t normalization,
                        int32_t forward, AtenTensorHandle* out) {
  return CallOp("_fft_c2c", cpu::FftComplexToComplex, Returns(out), self, IntList{dims, dim_count},
                normalization, forward != 0);
}

AOTI_SHIM_OP(
    aoti_torch_cpu__fft_r2c,
    NeedsNumerics(
        "aten::_fft_r2c(Tensor self, int[] dim, int normalization, bool onesided) -> Tensor"),
    AtenTensorHandle self, const int64_t* dims, int64_t dim_count, int64_t normalization,
    int32_t onesided, AtenTensorHandle* out) {
  return CallOp("_fft_r2c", cpu::FftRealToComplex, Returns(out), self, IntList{dims, dim_count},
                normalization, onesided != 0);
}

}  // namespace aoti::shim
