#include "aoti_shim/cpu/conv/convolution.h"

#include "aoti_shim/checks/conv_shape.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/conv/candidates.h"
#include "aoti_shim/cpu/conv/direct.h"
#include "base/fail.h"

namespace aoti::shim::cpu {

namespace {

Tensor Solve(const Tensor& input, const Tensor& weight, const Tensor& bias, const ConvShape& shape,
             bool exact) {
  const DType dtype = input.dtype();
  Tensor output =
      Tensor::EmptyStrided(dtype, shape.output_sizes, ConvOutputStrides(input, weight, shape));
  if (output.numel() == 0) return output;

  if (dtype == DType::kFloat32 || dtype == DType::kBFloat16 || dtype == DType::kFloat16) {
    Convolve({output, input, weight, bias, shape, {}, {}, exact});
  } else if (dtype == DType::kFloat64 || IsInteger(dtype)) {
    const DType wide = IsInteger(dtype) ? DType::kInt64 : DType::kFloat64;
    Copy(output, ConvolveDirectly(wide, input, weight, bias, shape));
  } else {
    Fail(ErrorCode::kUnsupported, "expected integers or floats of 16 bits or more, got ", input);
  }
  return output;
}

}  // namespace

Tensor Convolution(const Tensor& input, const Tensor& weight, const Tensor& bias, IntSpan stride,
                   IntSpan padding, IntSpan dilation, bool transposed, IntSpan output_padding,
                   int64_t groups) {
  return Solve(input, weight, bias,
               CheckConvolution(input, weight, bias, stride, padding, dilation, transposed,
                                output_padding, groups),
               /*exact=*/false);
}

Tensor ExactConvolution(const Tensor& input, const Tensor& weight, IntSpan stride, IntSpan padding,
                        IntSpan dilation, int64_t groups) {
  return Solve(input, weight, {},
               CheckConvolution(input, weight, {}, stride, padding, dilation, false, {0}, groups),
               /*exact=*/true);
}

}  // namespace aoti::shim::cpu
