// Copies and fills.

#include <cstdint>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/exports/adapter.h"

namespace aoti::shim {

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_copy_, AtenTensorHandle self, AtenTensorHandle source,
                   int32_t /*non_blocking*/) {
  return CallDeviceOp("copy_", Copy, Returns(), Out{self}, source);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_tensor_copy_, AtenTensorHandle source,
                   AtenTensorHandle destination) {
  return CallDeviceOp("copy_", Copy, Returns(), Out{destination}, source);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_clone, AtenTensorHandle self, AtenTensorHandle* out) {
  return CallDeviceOp(
      "clone", [](const Tensor& tensor) { return Clone(tensor); }, Returns(out), self);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_clone_preserve_strides, AtenTensorHandle self,
                   AtenTensorHandle* out) {
  return CallDeviceOp("clone_preserve_strides", CloneWithStrides, Returns(out), self);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_zero_, AtenTensorHandle self) {
  return CallDeviceOp("zero_", Zero, Returns(), Out{self});
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_cpu_fill__Scalar, AtenTensorHandle self,
                   double value) {
  return CallOp("fill_", Fill<double>, Returns(), Out{self}, value);
}

}  // namespace aoti::shim
