// Copies and fills.

#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/exports/operators/operand_arguments.h"

namespace aoti::shim {

AOTI_SHIM_FUNCTION_THAT(kWritesFirst, aoti_torch_copy_, AtenTensorHandle self,
                        AtenTensorHandle source, int32_t /*non_blocking*/) {
  return CallDeviceOp("copy_", Copy, Returns(), Out{self}, source);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_tensor_copy_, AtenTensorHandle source,
                   AtenTensorHandle destination) {
  return CallDeviceOp("copy_", Copy, Returns(), Out{destination}, source);
}

AOTI_SHIM_OP(aoti_torch__foreach_copy_,
             "aten::_foreach_copy_(Tensor(a!)[] self, Tensor[] src, bool non_blocking=False) -> ()",
             const AtenTensorHandle* self, int64_t self_len, const AtenTensorHandle* source,
             int64_t source_len, int32_t /*non_blocking*/) {
  const auto op = [](const std::vector<Tensor>& to, const std::vector<Tensor>& from) {
    cpu::Require(!to.empty() && to.size() == from.size(),
                 "expected two lists of one length that are not empty, got ", to.size(), " and ",
                 from.size(), " tensors");
    for (size_t i = 0; i < to.size(); ++i) Copy(to[i], from[i]);
  };
  return CallDeviceOp("_foreach_copy_", op, Returns(), Operands{self, self_len},
                      Operands{source, source_len});
}

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_clone, AtenTensorHandle self,
                        AtenTensorHandle* out) {
  return CallDeviceOp(
      "clone", [](const Tensor& tensor) { return Clone(tensor); }, Returns(out), self);
}

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_clone_preserve_strides, AtenTensorHandle self,
                        AtenTensorHandle* out) {
  return CallDeviceOp("clone_preserve_strides", CloneWithStrides, Returns(out), self);
}

AOTI_SHIM_FUNCTION(AOTITorchError, aoti_torch_zero_, AtenTensorHandle self) {
  return CallDeviceOp("zero_", Zero, Returns(), Out{self});
}

AOTI_SHIM_OP(aoti_torch_cpu_fill__Scalar,
             "aten::fill_.Scalar(Tensor(a!) self, Scalar value) -> Tensor(a!)",
             AtenTensorHandle self, double value) {
  return CallOp("fill_", Fill<double>, Returns(), Out{self}, value);
}

}  // namespace aoti::shim
