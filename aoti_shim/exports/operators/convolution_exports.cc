#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/conv/backward/convolution_backward.h"
#include "aoti_shim/cpu/conv/convolution.h"
#include "aoti_shim/exports/operators/operand_arguments.h"

namespace aoti::shim {

AOTI_SHIM_OP(aoti_torch_cpu_convolution,
             "aten::convolution(Tensor input, Tensor weight, Tensor? bias, SymInt[] stride, "
             "SymInt[] padding, SymInt[] dilation, bool transposed, SymInt[] output_padding, "
             "SymInt groups) -> Tensor",
             AtenTensorHandle input, AtenTensorHandle weight, AtenTensorHandle* bias,
             const int64_t* stride, int64_t stride_size, const int64_t* padding,
             int64_t padding_size, const int64_t* dilation, int64_t dilation_size,
             int32_t transposed, const int64_t* output_padding, int64_t output_padding_size,
             int64_t groups, AtenTensorHandle* ret0) {
  return CallOp("convolution", cpu::Convolution, Returns(ret0), input, weight, bias,
                IntList{stride, stride_size}, IntList{padding, padding_size},
                IntList{dilation, dilation_size}, transposed != 0,
                IntList{output_padding, output_padding_size}, groups);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_convolution_backward,
    "aten::convolution_backward(Tensor grad_output, Tensor input, Tensor weight, SymInt[]? "
    "bias_sizes, SymInt[] stride, SymInt[] padding, SymInt[] dilation, bool transposed, SymInt[] "
    "output_padding, SymInt groups, bool[3] output_mask) -> (Tensor, Tensor, Tensor)",
    AtenTensorHandle grad_output, AtenTensorHandle input, AtenTensorHandle weight,
    const int64_t** /*bias_sizes*/, int64_t /*bias_sizes_len*/, const int64_t* stride,
    int64_t stride_len, const int64_t* padding, int64_t padding_len, const int64_t* dilation,
    int64_t dilation_len, int32_t transposed, const int64_t* output_padding,
    int64_t output_padding_len, int64_t groups, const int32_t* output_mask, int64_t output_mask_len,
    AtenTensorHandle* ret0, AtenTensorHandle* ret1, AtenTensorHandle* ret2) {
  return CallOp("convolution_backward", cpu::ConvolutionBackward, Returns(ret0, ret1, ret2),
                grad_output, input, weight, IntList{stride, stride_len},
                IntList{padding, padding_len}, IntList{dilation, dilation_len}, transposed != 0,
                IntList{output_padding, output_padding_len}, groups,
                FlagList<3>{output_mask, output_mask_len});
}

}  // namespace aoti::shim
