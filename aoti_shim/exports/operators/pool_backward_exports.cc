#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/pool/pool_backward.h"

namespace aoti::shim {

AOTI_SHIM_OP(
    aoti_torch_cpu_avg_pool2d_backward,
    "aten::avg_pool2d_backward(Tensor grad_output, Tensor self, int[2] kernel_size, int[2] stride, "
    "int[2] padding, bool ceil_mode, bool count_include_pad, int? divisor_override) -> Tensor",
    AtenTensorHandle grad_output, AtenTensorHandle self, const int64_t* kernel_size,
    int64_t kernel_size_len, const int64_t* stride, int64_t stride_len, const int64_t* padding,
    int64_t padding_len, int32_t ceil_mode, int32_t count_include_pad, int64_t* divisor_override,
    AtenTensorHandle* ret0) {
  return CallOp("avg_pool2d_backward", cpu::AvgPoolBackward, Returns(ret0), 2, grad_output, self,
                IntList{kernel_size, kernel_size_len}, IntList{stride, stride_len},
                IntList{padding, padding_len}, ceil_mode != 0, count_include_pad != 0,
                divisor_override);
}

AOTI_SHIM_OP(aoti_torch_cpu__adaptive_avg_pool2d_backward,
             "aten::_adaptive_avg_pool2d_backward(Tensor grad_output, Tensor self) -> Tensor",
             AtenTensorHandle grad_output, AtenTensorHandle self, AtenTensorHandle* ret0) {
  return CallOp("_adaptive_avg_pool2d_backward", cpu::AdaptiveAvgPoolBackward, Returns(ret0), 2,
                grad_output, self);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_max_pool2d_with_indices_backward,
    "aten::max_pool2d_with_indices_backward(Tensor grad_output, Tensor self, int[2] kernel_size, "
    "int[2] stride, int[2] padding, int[2] dilation, bool ceil_mode, Tensor indices) -> Tensor",
    AtenTensorHandle grad_output, AtenTensorHandle self, const int64_t* /*kernel_size*/,
    int64_t /*kernel_size_len*/, const int64_t* /*stride*/, int64_t /*stride_len*/,
    const int64_t* /*padding*/, int64_t /*padding_len*/, const int64_t* /*dilation*/,
    int64_t /*dilation_len*/, int32_t /*ceil_mode*/, AtenTensorHandle indices,
    AtenTensorHandle* ret0) {
  return CallOp("max_pool2d_with_indices_backward", cpu::MaxPoolBackward, Returns(ret0), 2,
                grad_output, self, indices);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_adaptive_max_pool2d_backward,
    "aten::adaptive_max_pool2d_backward(Tensor grad_output, Tensor self, Tensor indices) -> Tensor",
    AtenTensorHandle grad_output, AtenTensorHandle self, AtenTensorHandle indices,
    AtenTensorHandle* ret0) {
  return CallOp("adaptive_max_pool2d_backward", cpu::AdaptiveMaxPoolBackward, Returns(ret0), 2,
                grad_output, self, indices);
}

AOTI_SHIM_OP(aoti_torch_cpu_fractional_max_pool2d_backward,
             "aten::fractional_max_pool2d_backward(Tensor grad_output, Tensor self, int[2] "
             "kernel_size, int[2] output_size, Tensor indices) -> Tensor",
             AtenTensorHandle grad_output, AtenTensorHandle self, const int64_t* /*kernel_size*/,
             int64_t /*kernel_size_len*/, const int64_t* /*output_size*/,
             int64_t /*output_size_len*/, AtenTensorHandle indices, AtenTensorHandle* ret0) {
  return CallOp("fractional_max_pool2d_backward", cpu::FractionalMaxPoolBackward, Returns(ret0), 2,
                grad_output, self, indices);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_avg_pool3d_backward,
    "aten::avg_pool3d_backward(Tensor grad_output, Tensor self, int[3] kernel_size, int[3] stride, "
    "int[3] padding, bool ceil_mode, bool count_include_pad, int? divisor_override) -> Tensor",
    AtenTensorHandle grad_output, AtenTensorHandle self, const int64_t* kernel_size,
    int64_t kernel_size_len, const int64_t* stride, int64_t stride_len, const int64_t* padding,
    int64_t padding_len, int32_t ceil_mode, int32_t count_include_pad, int64_t* divisor_override,
    AtenTensorHandle* ret0) {
  return CallOp("avg_pool3d_backward", cpu::AvgPoolBackward, Returns(ret0), 3, grad_output, self,
                IntList{kernel_size, kernel_size_len}, IntList{stride, stride_len},
                IntList{padding, padding_len}, ceil_mode != 0, count_include_pad != 0,
                divisor_override);
}

AOTI_SHIM_OP(aoti_torch_cpu__adaptive_avg_pool3d_backward,
             "aten::_adaptive_avg_pool3d_backward(Tensor grad_output, Tensor self) -> Tensor",
             AtenTensorHandle grad_output, AtenTensorHandle self, AtenTensorHandle* ret0) {
  return CallOp("_adaptive_avg_pool3d_backward", cpu::AdaptiveAvgPoolBackward, Returns(ret0), 3,
                grad_output, self);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_max_pool3d_with_indices_backward,
    "aten::max_pool3d_with_indices_backward(Tensor grad_output, Tensor self, int[3] kernel_size, "
    "int[3] stride, int[3] padding, int[3] dilation, bool ceil_mode, Tensor indices) -> Tensor",
    AtenTensorHandle grad_output, AtenTensorHandle self, const int64_t* /*kernel_size*/,
    int64_t /*kernel_size_len*/, const int64_t* /*stride*/, int64_t /*stride_len*/,
    const int64_t* /*padding*/, int64_t /*padding_len*/, const int64_t* /*dilation*/,
    int64_t /*dilation_len*/, int32_t /*ceil_mode*/, AtenTensorHandle indices,
    AtenTensorHandle* ret0) {
  return CallOp("max_pool3d_with_indices_backward", cpu::MaxPoolBackward, Returns(ret0), 3,
                grad_output, self, indices);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_adaptive_max_pool3d_backward,
    "aten::adaptive_max_pool3d_backward(Tensor grad_output, Tensor self, Tensor indices) -> Tensor",
    AtenTensorHandle grad_output, AtenTensorHandle self, AtenTensorHandle indices,
    AtenTensorHandle* ret0) {
  return CallOp("adaptive_max_pool3d_backward", cpu::AdaptiveMaxPoolBackward, Returns(ret0), 3,
                grad_output, self, indices);
}

AOTI_SHIM_OP(aoti_torch_cpu_fractional_max_pool3d_backward,
             "aten::fractional_max_pool3d_backward(Tensor grad_output, Tensor self, int[3] "
             "kernel_size, int[3] output_size, Tensor indices) -> Tensor",
             AtenTensorHandle grad_output, AtenTensorHandle self, const int64_t* /*kernel_size*/,
             int64_t /*kernel_size_len*/, const int64_t* /*output_size*/,
             int64_t /*output_size_len*/, AtenTensorHandle indices, AtenTensorHandle* ret0) {
  return CallOp("fractional_max_pool3d_backward", cpu::FractionalMaxPoolBackward, Returns(ret0), 3,
                grad_output, self, indices);
}

}  // namespace aoti::shim
