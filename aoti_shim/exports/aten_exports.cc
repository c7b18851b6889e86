// The functions of c_shim_aten.h, which PyTorch's stable C++ API calls, and their CPU twins.

#include <cstdint>

#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/factory/factory.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/reduce/reduce.h"
#include "aoti_shim/cpu/shape/pad.h"
#include "aoti_shim/exports/adapter.h"
#include "aoti_shim/exports/operand_arguments.h"

namespace aoti::shim {

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_aten_amax, AtenTensorHandle self, const int64_t* dim,
                   int64_t dim_len, int32_t keepdim, AtenTensorHandle* out) {
  return CallOp("amax", cpu::Amax, Returns(out), self, IntList{dim, dim_len}, keepdim != 0);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_aten_fill__Scalar, AtenTensorHandle self,
                   double value) {
  return CallDeviceOp("fill_", cpu::FillInPlace, Returns(), Out{self}, value);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_aten_full, const int64_t* size, int64_t size_len,
                   double value, int32_t* dtype, int32_t* layout, int32_t* device,
                   int32_t device_index, int32_t* pin_memory, AtenTensorHandle* out) {
  return CallDeviceOp("full", cpu::Full, Returns(out), IntList{size, size_len}, value,
                      OptionalDTypeCode{dtype}, OptionalLayoutCode{layout},
                      OptionalDeviceCode{device, device_index}, OptionalFlag{pin_memory});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_aten_narrow, AtenTensorHandle self, int64_t dim,
                   int64_t start, int64_t length, AtenTensorHandle* out) {
  return CallDeviceOp("narrow", Narrow, Returns(out), self, dim, start, length);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_aten_new_empty, AtenTensorHandle self,
                   const int64_t* size, int64_t size_len, int32_t* dtype, int32_t* layout,
                   int32_t* device, int32_t device_index, int32_t* pin_memory,
                   AtenTensorHandle* out) {
  return CallDeviceOp("new_empty", cpu::NewEmpty, Returns(out), self, IntList{size, size_len},
                      OptionalDTypeCode{dtype}, OptionalLayoutCode{layout},
                      OptionalDeviceCode{device, device_index}, OptionalFlag{pin_memory});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_aten_new_zeros, AtenTensorHandle self,
                   const int64_t* size, int64_t size_len, int32_t* dtype, int32_t* layout,
                   int32_t* device, int32_t device_index, int32_t* pin_memory,
                   AtenTensorHandle* out) {
  return CallDeviceOp("new_zeros", cpu::NewZeros, Returns(out), self, IntList{size, size_len},
                      OptionalDTypeCode{dtype}, OptionalLayoutCode{layout},
                      OptionalDeviceCode{device, device_index}, OptionalFlag{pin_memory});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_aten_pad, AtenTensorHandle self, const int64_t* pad,
                   int64_t pad_len, const char* mode, double* value, AtenTensorHandle* out) {
  return CallOp("pad", cpu::Pad, Returns(out), self, IntList{pad, pad_len}, mode, value);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_aten_subtract_Tensor, AtenTensorHandle self,
                   AtenTensorHandle other, double alpha, AtenTensorHandle* out) {
  return CallOp("subtract", cpu::Subtract, Returns(out), self, other, Alpha{alpha});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cpu_narrow, AtenTensorHandle self, int64_t dim,
                   int64_t start, int64_t length, AtenTensorHandle* out) {
  return aoti_torch_aten_narrow(self, dim, start, length, out);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cpu_pad, AtenTensorHandle self, const int64_t* pad,
                   int64_t pad_len, const char* mode, double* value, AtenTensorHandle* out) {
  return aoti_torch_aten_pad(self, pad, pad_len, mode, value, out);
}

}  // namespace aoti::shim
