// The names that operators had before PyTorch gave each device a shim of its own.

#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/conv/convolution.h"
#include "aoti_shim/cpu/gemm/matmul.h"
#include "aoti_shim/cpu/index/make_indices.h"
#include "aoti_shim/cpu/index/mask.h"

namespace aoti::shim {

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_mm_out, AtenTensorHandle out, AtenTensorHandle self,
                   AtenTensorHandle mat2) {
  return CallOp("mm", cpu::MmOut, Returns(), Out{out}, self, mat2);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_addmm_out, AtenTensorHandle out,
                   AtenTensorHandle self, AtenTensorHandle mat1, AtenTensorHandle mat2, float beta,
                   float alpha) {
  return CallOp("addmm", cpu::AddmmOut, Returns(), Out{out}, self, mat1, mat2, double{beta},
                double{alpha});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_bmm_out, AtenTensorHandle out, AtenTensorHandle self,
                   AtenTensorHandle mat2) {
  return CallOp("bmm", cpu::BmmOut, Returns(), Out{out}, self, mat2);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_convolution, AtenTensorHandle input,
                   AtenTensorHandle weight, AtenTensorHandle bias, const int64_t* stride,
                   int64_t stride_size, const int64_t* padding, int64_t padding_size,
                   const int64_t* dilation, int64_t dilation_size, int transposed,
                   const int64_t* output_padding, int64_t output_padding_size, int64_t groups,
                   AtenTensorHandle* ret0) {
  return CallOp("convolution", cpu::Convolution, Returns(ret0), input, weight, &bias,
                IntList{stride, stride_size}, IntList{padding, padding_size},
                IntList{dilation, dilation_size}, transposed != 0,
                IntList{output_padding, output_padding_size}, groups);
}

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_nonzero, AtenTensorHandle self,
                        AtenTensorHandle* ret0) {
  return CallDeviceOp("nonzero", cpu::Nonzero, Returns(ret0), self);
}

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_repeat_interleave_Tensor, AtenTensorHandle repeats,
                        int64_t* output_size, AtenTensorHandle* ret0) {
  return CallDeviceOp("repeat_interleave", cpu::RepeatInterleave, Returns(ret0), repeats,
                      output_size);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_view_as_real, AtenTensorHandle self,
                   AtenTensorHandle* ret0) {
  return CallDeviceOp("view_as_real", ViewAsReal, Returns(ret0), self);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_view_dtype, AtenTensorHandle self, int32_t dtype,
                   AtenTensorHandle* ret0) {
  return CallDeviceOp("view.dtype", ViewAsDType, Returns(ret0), self, DTypeCode{dtype});
}

}  // namespace aoti::shim
