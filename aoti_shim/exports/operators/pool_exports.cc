#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/pool/pool.h"

namespace aoti::shim {

AOTI_SHIM_OP(
    aoti_torch_cpu_avg_pool2d,
    "aten::avg_pool2d(Tensor self, int[2] kernel_size, int[2] stride=[], int[2] padding=0, bool "
    "ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) -> Tensor",
    AtenTensorHandle self, const int64_t* kernel_size, int64_t kernel_size_len,
    const int64_t* stride, int64_t stride_len, const int64_t* padding, int64_t padding_len,
    int32_t ceil_mode, int32_t count_include_pad, const int64_t* divisor_override,
    AtenTensorHandle* ret0) {
  return CallOp("avg_pool2d", cpu::AvgPool, Returns(ret0), 2, self,
                IntList{kernel_size, kernel_size_len}, IntList{stride, stride_len},
                IntList{padding, padding_len}, ceil_mode != 0, count_include_pad != 0,
                divisor_override);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_avg_pool3d,
    "aten::avg_pool3d(Tensor self, int[3] kernel_size, int[3] stride=[], int[3] padding=0, bool "
    "ceil_mode=False, bool count_include_pad=True, int? divisor_override=None) -> Tensor",
    AtenTensorHandle self, const int64_t* kernel_size, int64_t kernel_size_len,
    const int64_t* stride, int64_t stride_len, const int64_t* padding, int64_t padding_len,
    int32_t ceil_mode, int32_t count_include_pad, const int64_t* divisor_override,
    AtenTensorHandle* ret0) {
  return CallOp("avg_pool3d", cpu::AvgPool, Returns(ret0), 3, self,
                IntList{kernel_size, kernel_size_len}, IntList{stride, stride_len},
                IntList{padding, padding_len}, ceil_mode != 0, count_include_pad != 0,
                divisor_override);
}

AOTI_SHIM_OP(aoti_torch_cpu__adaptive_avg_pool2d,
             "aten::_adaptive_avg_pool2d(Tensor self, SymInt[2] output_size) -> Tensor",
             AtenTensorHandle self, const int64_t* output_size, int64_t output_size_len,
             AtenTensorHandle* ret0) {
  return CallOp("_adaptive_avg_pool2d", cpu::AdaptiveAvgPool, Returns(ret0), 2, self,
                IntList{output_size, output_size_len});
}

AOTI_SHIM_OP(aoti_torch_cpu__adaptive_avg_pool3d,
             "aten::_adaptive_avg_pool3d(Tensor self, SymInt[3] output_size) -> Tensor",
             AtenTensorHandle self, const int64_t* output_size, int64_t output_size_len,
             AtenTensorHandle* ret0) {
  return CallOp("_adaptive_avg_pool3d", cpu::AdaptiveAvgPool, Returns(ret0), 3, self,
                IntList{output_size, output_size_len});
}

AOTI_SHIM_OP(aoti_torch_cpu_max_pool2d_with_indices,
             "aten::max_pool2d_with_indices(Tensor self, int[2] kernel_size, int[2] stride=[], "
             "int[2] padding=0, int[2] dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)",
             AtenTensorHandle self, const int64_t* kernel_size, int64_t kernel_size_len,
             const int64_t* stride, int64_t stride_len, const int64_t* padding, int64_t padding_len,
             const int64_t* dilation, int64_t dilation_len, int32_t ceil_mode,
             AtenTensorHandle* ret0, AtenTensorHandle* ret1) {
  return CallOp("max_pool2d_with_indices", cpu::MaxPool, Returns(ret0, ret1), 2, self,
                IntList{kernel_size, kernel_size_len}, IntList{stride, stride_len},
                IntList{padding, padding_len}, IntList{dilation, dilation_len}, ceil_mode != 0);
}

AOTI_SHIM_OP(aoti_torch_cpu_max_pool3d_with_indices,
             "aten::max_pool3d_with_indices(Tensor self, int[3] kernel_size, int[3] stride=[], "
             "int[3] padding=0, int[3] dilation=1, bool ceil_mode=False) -> (Tensor, Tensor)",
             AtenTensorHandle self, const int64_t* kernel_size, int64_t kernel_size_len,
             const int64_t* stride, int64_t stride_len, const int64_t* padding, int64_t padding_len,
             const int64_t* dilation, int64_t dilation_len, int32_t ceil_mode,
             AtenTensorHandle* ret0, AtenTensorHandle* ret1) {
  return CallOp("max_pool3d_with_indices", cpu::MaxPool, Returns(ret0, ret1), 3, self,
                IntList{kernel_size, kernel_size_len}, IntList{stride, stride_len},
                IntList{padding, padding_len}, IntList{dilation, dilation_len}, ceil_mode != 0);
}

AOTI_SHIM_OP(aoti_torch_cpu_adaptive_max_pool2d,
             "aten::adaptive_max_pool2d(Tensor self, int[2] output_size) -> (Tensor, Tensor)",
             AtenTensorHandle self, const int64_t* output_size, int64_t output_size_len,
             AtenTensorHandle* ret0, AtenTensorHandle* ret1) {
  return CallOp("adaptive_max_pool2d", cpu::AdaptiveMaxPool, Returns(ret0, ret1), 2, self,
                IntList{output_size, output_size_len});
}

AOTI_SHIM_OP(aoti_torch_cpu_adaptive_max_pool3d,
             "aten::adaptive_max_pool3d(Tensor self, int[3] output_size) -> (Tensor, Tensor)",
             AtenTensorHandle self, const int64_t* output_size, int64_t output_size_len,
             AtenTensorHandle* ret0, AtenTensorHandle* ret1) {
  return CallOp("adaptive_max_pool3d", cpu::AdaptiveMaxPool, Returns(ret0, ret1), 3, self,
                IntList{output_size, output_size_len});
}

AOTI_SHIM_OP(aoti_torch_cpu_fractional_max_pool2d,
             "aten::fractional_max_pool2d(Tensor self, int[2] kernel_size, int[2] output_size, "
             "Tensor random_samples) -> (Tensor, Tensor)",
             AtenTensorHandle self, const int64_t* kernel_size, int64_t kernel_size_len,
             const int64_t* output_size, int64_t output_size_len, AtenTensorHandle random_samples,
             AtenTensorHandle* ret0, AtenTensorHandle* ret1) {
  return CallOp("fractional_max_pool2d", cpu::FractionalMaxPool, Returns(ret0, ret1), 2, self,
                IntList{kernel_size, kernel_size_len}, IntList{output_size, output_size_len},
                random_samples);
}

AOTI_SHIM_OP(aoti_torch_cpu_fractional_max_pool3d,
             "aten::fractional_max_pool3d(Tensor self, int[3] kernel_size, int[3] output_size, "
             "Tensor random_samples) -> (Tensor, Tensor)",
             AtenTensorHandle self, const int64_t* kernel_size, int64_t kernel_size_len,
             const int64_t* output_size, int64_t output_size_len, AtenTensorHandle random_samples,
             AtenTensorHandle* ret0, AtenTensorHandle* ret1) {
  return CallOp("fractional_max_pool3d", cpu::FractionalMaxPool, Returns(ret0, ret1), 3, self,
                IntList{kernel_size, kernel_size_len}, IntList{output_size, output_size_len},
                random_samples);
}

AOTI_SHIM_OP(aoti_torch_cpu_max_unpool2d,
             "aten::max_unpool2d(Tensor self, Tensor indices, SymInt[2] output_size) -> Tensor",
             AtenTensorHandle self, AtenTensorHandle indices, const int64_t* output_size,
             int64_t output_size_len, AtenTensorHandle* ret0) {
  return CallOp("max_unpool2d", cpu::MaxUnpool, Returns(ret0), 2, self, indices,
                IntList{output_size, output_size_len});
}

AOTI_SHIM_OP(aoti_torch_cpu_max_unpool3d,
             "aten::max_unpool3d(Tensor self, Tensor indices, SymInt[3] output_size, int[3] "
             "stride, int[3] padding) -> Tensor",
             AtenTensorHandle self, AtenTensorHandle indices, const int64_t* output_size,
             int64_t output_size_len, const int64_t* stride, int64_t stride_len,
             const int64_t* padding, int64_t padding_len, AtenTensorHandle* ret0) {
  return CallOp("max_unpool3d", cpu::MaxUnpool3d, Returns(ret0), self, indices,
                IntList{output_size, output_size_len}, IntList{stride, stride_len},
                IntList{padding, padding_len});
}

}  // namespace aoti::shim
