// The convolutions and linear layers of frozen models.

#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/adapter/post_op_arguments.h"
#include "aoti_shim/cpu/fused/convolution.h"
#include "aoti_shim/cpu/fused/linear.h"

namespace aoti::shim {

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_cpu_mkldnn__convolution_pointwise,
                        AtenTensorHandle input, AtenTensorHandle weight, AtenTensorHandle* bias,
                        const int64_t* padding, int64_t padding_size, const int64_t* stride,
                        int64_t stride_size, const int64_t* dilation, int64_t dilation_size,
                        int64_t groups, const char* activation, const double** scalars,
                        int64_t scalars_size, const char** algorithm, AtenTensorHandle* ret0) {
  return CallOp("_convolution_pointwise", cpu::ConvolutionPointwise, Returns(ret0), input, weight,
                bias, IntList{padding, padding_size}, IntList{stride, stride_size},
                IntList{dilation, dilation_size}, groups,
                ActivationCode{activation, scalars, scalars_size, TextOrNull(algorithm)});
}

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_cpu_mkldnn__convolution_pointwise_binary,
                        AtenTensorHandle input, AtenTensorHandle other, AtenTensorHandle weight,
                        AtenTensorHandle* bias, const int64_t* padding, int64_t padding_size,
                        const int64_t* stride, int64_t stride_size, const int64_t* dilation,
                        int64_t dilation_size, int64_t groups, const char* binary, double* alpha,
                        const char** activation, const double** scalars, int64_t scalars_size,
                        const char** algorithm, AtenTensorHandle* ret0) {
  return CallOp(
      "_convolution_pointwise.binary", cpu::ConvolutionBinary, Returns(ret0), input, other, weight,
      bias, IntList{padding, padding_size}, IntList{stride, stride_size},
      IntList{dilation, dilation_size}, groups, binary, alpha,
      ActivationCode{TextOrNull(activation), scalars, scalars_size, TextOrNull(algorithm)});
}

AOTI_SHIM_FUNCTION_THAT(kWritesAny, aoti_torch_cpu_mkldnn__convolution_pointwise_binary_,
                        AtenTensorHandle other, AtenTensorHandle input, AtenTensorHandle weight,
                        AtenTensorHandle* bias, const int64_t* padding, int64_t padding_size,
                        const int64_t* stride, int64_t stride_size, const int64_t* dilation,
                        int64_t dilation_size, int64_t groups, const char* binary, double* alpha,
                        const char** activation, const double** scalars, int64_t scalars_size,
                        const char** algorithm, AtenTensorHandle* ret0) {
  return CallOp(
      "_convolution_pointwise_.binary", cpu::ConvolutionBinaryInPlace, Returns(ret0), other, input,
      weight, bias, IntList{padding, padding_size}, IntList{stride, stride_size},
      IntList{dilation, dilation_size}, groups, binary, alpha,
      ActivationCode{TextOrNull(activation), scalars, scalars_size, TextOrNull(algorithm)});
}

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_cpu_mkldnn__convolution_transpose_pointwise,
                        AtenTensorHandle input, AtenTensorHandle weight, AtenTensorHandle* bias,
                        const int64_t* padding, int64_t padding_size, const int64_t* output_padding,
                        int64_t output_padding_size, const int64_t* stride, int64_t stride_size,
                        const int64_t* dilation, int64_t dilation_size, int64_t groups,
                        const char* activation, const double** scalars, int64_t scalars_size,
                        const char** algorithm, AtenTensorHandle* ret0) {
  return CallOp("_convolution_transpose_pointwise", cpu::ConvolutionTransposePointwise,
                Returns(ret0), input, weight, bias, IntList{padding, padding_size},
                IntList{output_padding, output_padding_size}, IntList{stride, stride_size},
                IntList{dilation, dilation_size}, groups,
                ActivationCode{activation, scalars, scalars_size, TextOrNull(algorithm)});
}

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_cpu__linear_pointwise, AtenTensorHandle input,
                        AtenTensorHandle weight, AtenTensorHandle* bias, const char* activation,
                        const double** scalars, int64_t scalars_size, const char** algorithm,
                        AtenTensorHandle* ret0) {
  return CallOp("_linear_pointwise", cpu::LinearPointwise, Returns(ret0), input, weight, bias,
                ActivationCode{activation, scalars, scalars_size, TextOrNull(algorithm)});
}

AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_cpu__linear_pointwise_binary, AtenTensorHandle input,
                        AtenTensorHandle other, AtenTensorHandle weight, AtenTensorHandle* bias,
                        const char* binary, AtenTensorHandle* ret0) {
  return CallOp("_linear_pointwise.binary", cpu::LinearBinary, Returns(ret0), input, other, weight,
                bias, binary);
}

// Only MKL can read the packed weight, but the original comes with it.
AOTI_SHIM_FUNCTION_THAT(kOnlyReads, aoti_torch_cpu__mkl_linear, AtenTensorHandle input,
                        AtenTensorHandle /*packed_weight*/, AtenTensorHandle weight,
                        AtenTensorHandle* bias, int64_t /*packed_batch_size*/,
                        AtenTensorHandle* ret0) {
  return CallOp("_mkl_linear", cpu::LinearPointwise, Returns(ret0), input, weight, bias,
                ActivationCode{});
}

}  // namespace aoti::shim
