// Views that compiled code leaves to the runtime.

#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim {

AOTI_SHIM_OP(aoti_torch_cpu_permute, "aten::permute(Tensor(a) self, int[] dims) -> Tensor(a)",
             AtenTensorHandle self, const int64_t* dims, int64_t dims_size, AtenTensorHandle* out) {
  return CallOp("permute", Permute, Returns(out), self, IntList{dims, dims_size});
}

AOTI_SHIM_OP(aoti_torch_cpu_reshape, "aten::reshape(Tensor(a) self, SymInt[] shape) -> Tensor(a)",
             AtenTensorHandle self, const int64_t* shape, int64_t shape_size,
             AtenTensorHandle* out) {
  return CallOp("reshape", Reshape, Returns(out), self, IntList{shape, shape_size});
}

AOTI_SHIM_OP(aoti_torch_cpu_slice_Tensor,
             "aten::slice.Tensor(Tensor(a) self, int dim=0, SymInt? start=None, SymInt? end=None, "
             "SymInt step=1) -> Tensor(a)",
             AtenTensorHandle self, int64_t dim, int64_t* start, int64_t* end, int64_t step,
             AtenTensorHandle* out) {
  return CallOp("slice", Slice, Returns(out), self, dim, start, end, step);
}

AOTI_SHIM_OP(aoti_torch_cpu_squeeze_dim, "aten::squeeze.dim(Tensor(a) self, int dim) -> Tensor(a)",
             AtenTensorHandle self, int64_t dim, AtenTensorHandle* out) {
  return CallOp("squeeze", Squeeze, Returns(out), self, dim);
}

AOTI_SHIM_OP(aoti_torch_cpu_view_dtype,
             "aten::view.dtype(Tensor(a) self, ScalarType dtype) -> Tensor(a)",
             AtenTensorHandle self, int32_t dtype, AtenTensorHandle* out) {
  return CallOp("view.dtype", ViewAsDType, Returns(out), self, DTypeCode{dtype});
}

AOTI_SHIM_OP(aoti_torch_cpu_view_as_real, "aten::view_as_real(Tensor(a) self) -> Tensor(a)",
             AtenTensorHandle self, AtenTensorHandle* out) {
  return CallOp("view_as_real", ViewAsReal, Returns(out), self);
}

AOTI_SHIM_OP(aoti_torch_cpu_view_as_complex, "aten::view_as_complex(Tensor(a) self) -> Tensor(a)",
             AtenTensorHandle self, AtenTensorHandle* out) {
  return CallOp("view_as_complex", ViewAsComplex, Returns(out), self);
}

}  // namespace aoti::shim
