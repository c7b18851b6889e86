#include "aoti_shim/cpu/conv/convolution.h"

#include "aoti_shim/checks/conv_shape.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/weight_home.h"
#include "aoti_shim/cpu/conv/candidates.h"
#include "aoti_shim/cpu/conv/direct.h"
#include "base/fail.h"

namespace aoti::shim::cpu {

Tensor Convolution(const Tensor& input, const Tensor& weight, const Tensor& bias, IntSpan stride,
                   IntSpan padding, IntSpan dilation, bool transposed, IntSpan output_padding,
                   int64_t groups) {
  const ConvShape shape = CheckConvolution(input, weight, bias, stride, padding, dilation,
                                           transposed, output_padding, groups);
  const DType dtype = input.dtype();
  Tensor output =
      Tensor::EmptyStrided(dtype, shape.output_sizes, ConvOutputStrides(input, weight, shape));
  if (output.numel() == 0) return output;

  if (dtype == DType::kFloat32 || dtype == DType::kBFloat16 || dtype == DType::kFloat16) {
    Convolve({output, input, weight, bias, shape});
  } else if (dtype == DType::kFloat64 || IsInteger(dtype)) {
    const DType wide = IsInteger(dtype) ? DType::kInt64 : DType::kFloat64;
    Copy(output, ConvolveDirectly(wide, input, KeptReadable(weight), bias, shape));
  } else {
    Fail(ErrorCode::kUnsupported, "expected integers or floats of 16 bits or more, got ", input);
  }
  return output;
}

}  // namespace aoti::shim::cpu
