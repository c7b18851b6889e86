// Views that compiled code leaves to the runtime.

#include <cstdint>

#include "aoti_shim/core/views.h"
#include "aoti_shim/exports/adapter.h"

namespace aoti::shim {

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cpu_permute, AtenTensorHandle self,
                   const int64_t* dims, int64_t dims_size, AtenTensorHandle* out) {
  return CallOp("permute", Permute, Returns(out), self, IntList{dims, dims_size});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cpu_reshape, AtenTensorHandle self,
                   const int64_t* shape, int64_t shape_size, AtenTensorHandle* out) {
  return CallOp("reshape", Reshape, Returns(out), self, IntList{shape, shape_size});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cpu_slice_Tensor, AtenTensorHandle self, int64_t dim,
                   int64_t* start, int64_t* end, int64_t step, AtenTensorHandle* out) {
  return CallOp("slice", Slice, Returns(out), self, dim, start, end, step);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cpu_squeeze_dim, AtenTensorHandle self, int64_t dim,
                   AtenTensorHandle* out) {
  return CallOp("squeeze", Squeeze, Returns(out), self, dim);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cpu_view_dtype, AtenTensorHandle self, int32_t dtype,
                   AtenTensorHandle* out) {
  return CallOp("view.dtype", ViewAsDType, Returns(out), self, DTypeCode{dtype});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cpu_view_as_real, AtenTensorHandle self,
                   AtenTensorHandle* out) {
  return CallOp("view_as_real", ViewAsReal, Returns(out), self);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cpu_view_as_complex, AtenTensorHandle self,
                   AtenTensorHandle* out) {
  return CallOp("view_as_complex", ViewAsComplex, Returns(out), self);
}

}  // namespace aoti::shim
