#include "aoti_shim/cpu/conv/backward/convolution_backward.h"

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/conv_shape.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/core/weight_home.h"
#include "aoti_shim/cpu/conv/backward/depthwise_gradients.h"
#include "aoti_shim/cpu/conv/backward/weight_gradient.h"
#include "aoti_shim/cpu/conv/convolution.h"
#include "aoti_shim/cpu/reduce/reduce.h"
#include "aoti_shim/cpu/shape/rearrange.h"

namespace aoti::shim::cpu {
namespace {

// The weight with its taps reversed, and its input and output channels exchanged in each group.
Tensor Mirrored(const Tensor& weight, int64_t groups) {
  Dims grouped = weight.sizes();
  grouped[0] /= groups;
  grouped.insert(0, groups);
  Dims taps;
  for (int64_t axis = 2; axis < weight.rank(); ++axis) taps.push_back(axis);
  return Flip(Flatten(Transpose(Reshape(KeptReadable(weight), grouped), 1, 2), 0, 1), taps);
}

// The gradient is the transposed convolution, or the plain one if that was transposed. Without
// strides it is also a plain one with the mirrored weight, for which there are more kernels.
Tensor InputGradient(const Tensor& grad, const Tensor& input, const Tensor& weight,
                     const ConvShape& shape) {
  Dims output_padding;
  Dims mirrored_padding;
  bool mirrors = !shape.transposed;
  for (int64_t axis = 0; axis + 2 < input.rank(); ++axis) {
    const int64_t reach = shape.dilation[axis] * (weight.size(axis + 2) - 1);
    const int64_t covered =
        (grad.size(axis + 2) - 1) * shape.stride[axis] + reach + 1 - 2 * shape.padding[axis];
    output_padding.push_back(input.size(axis + 2) - covered);
    mirrored_padding.push_back(reach - shape.padding[axis]);
    mirrors = mirrors && shape.stride[axis] == 1 && reach >= shape.padding[axis];
  }
  // Mirroring copies the weight on every call, which few pixels do not repay.
  constexpr int64_t kLeastPixels = 512;
  if (mirrors && (grad.numel() / grad.size(1) >= kLeastPixels || weight.size(1) == 1)) {
    return Convolution(grad, Mirrored(weight, shape.groups), {}, {1}, mirrored_padding,
                       shape.dilation, false, {}, shape.groups);
  }
  if (IsDepthwise(input, weight, shape)) return DepthwiseInputGradient(grad, input, weight, shape);
  Tensor result = Convolution(grad, weight, {}, shape.stride, shape.padding, shape.dilation,
                              !shape.transposed, output_padding, shape.groups);
  // An output padding as wide as the stride leaves room for more.
  for (int64_t axis = 2; axis < input.rank(); ++axis)
    result = Narrow(result, axis, 0, input.size(axis));
  return result;
}

}  // namespace

std::array<Tensor, 3> ConvolutionBackward(const Tensor& grad, const Tensor& input,
                                          const Tensor& weight, IntSpan stride, IntSpan padding,
                                          IntSpan dilation, bool transposed, IntSpan output_padding,
                                          int64_t groups, std::array<bool, 3> wanted) {
  CheckDType(input.dtype(), kFloats);
  const ConvShape shape = CheckConvolution(input, weight, {}, stride, padding, dilation, transposed,
                                           output_padding, groups);
  CheckGradient(grad, input.dtype(), shape.output_sizes);
  const bool is_empty = grad.numel() == 0 || input.numel() == 0;
  // Both gradients get the layout that the output has.
  const auto finish = [&](const Tensor& result) {
    ConvShape laid_out = shape;
    laid_out.output_sizes = result.sizes();
    const Dims strides = ConvOutputStrides(input, weight, laid_out);
    if (result.dtype() == input.dtype() && strides == result.strides()) return result;
    Tensor copy = Tensor::EmptyStrided(input.dtype(), result.sizes(), strides);
    Copy(copy, result);
    return copy;
  };

  std::array<Tensor, 3> results;
  if (wanted[0]) {
    results[0] = finish(is_empty ? Zeros(input.dtype(), input.sizes())
                                 : InputGradient(grad, input, weight, shape));
  }
  if (wanted[1] && !is_empty && IsDepthwise(input, weight, shape)) {
    results[1] = finish(DepthwiseWeightGradient(grad, input, weight, shape));
  } else if (wanted[1]) {
    results[1] =
        finish(is_empty ? Zeros(input.dtype(), weight.sizes())
                        : WeightGradient(transposed ? input : grad, transposed ? grad : input,
                                         weight.sizes(), shape));
  }
  if (wanted[2]) {
    Dims others = {0};
    for (int64_t axis = 2; axis < grad.rank(); ++axis) others.push_back(axis);
    results[2] = Sum(grad, others, false, std::nullopt);
  }
  return results;
}

}  // namespace aoti::shim::cpu
