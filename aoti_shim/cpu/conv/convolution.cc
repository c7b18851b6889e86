#include "aoti_shim/cpu/conv/convolution.h"

#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/conv/direct.h"
#include "aoti_shim/cpu/conv/shape.h"
#include "aoti_shim/onednn/client.h"
#include "schemas/fail.h"

namespace aoti::shim::cpu {
namespace {

// Computes in `wide`, which is float64 or int64.
void ConvolveAs(DType wide, const Tensor& output, const Tensor& input, const Tensor& weight,
                const Tensor& bias, const ConvShape& shape) {
  const Tensor sums = Tensor::Empty(wide, output.sizes());
  ConvolveDirectly(sums, Contiguous(Cast(input, wide)), Cast(weight, wide), bias, shape);
  Copy(output, sums);
}

}  // namespace

Tensor Convolution(const Tensor& input, const Tensor& weight, const Tensor& bias, IntSpan stride,
                   IntSpan padding, IntSpan dilation, bool transposed, IntSpan output_padding,
                   int64_t groups) {
  const ConvShape shape = CheckConvolution(input, weight, bias, stride, padding, dilation,
                                           transposed, output_padding, groups);
  const DType dtype = input.dtype();
  Tensor output =
      Tensor::EmptyStrided(dtype, shape.output_sizes, ConvOutputStrides(input, weight, shape));
  if (output.numel() == 0) return output;

  const bool onednn_dtype =
      dtype == DType::kFloat32 || dtype == DType::kBFloat16 || dtype == DType::kFloat16;
  if (onednn_dtype && !shape.has_wide_output_padding()) {
    onednn::Convolve(
        output, input, weight, bias,
        {shape.stride, shape.padding, shape.dilation, shape.output_padding, groups, transposed});
  } else if (onednn_dtype || dtype == DType::kFloat64) {
    ConvolveAs(DType::kFloat64, output, input, weight, bias, shape);
  } else if (IsInteger(dtype)) {
    ConvolveAs(DType::kInt64, output, input, weight, bias, shape);
  } else {
    Fail(ErrorCode::kUnsupported, "expected integers or floats of 16 bits or more, got ", input);
  }
  return output;
}

}  // namespace aoti::shim::cpu
