#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/conv/convolution.h"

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

}  // namespace aoti::shim
