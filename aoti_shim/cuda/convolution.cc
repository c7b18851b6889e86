#include "aoti_shim/cuda/convolution.h"

#include "aoti_shim/checks/conv_shape.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cuda/client.h"
#include "aoti_shim/cuda/copy.h"

namespace aoti::shim::cuda {
namespace {

using cpu::ConvShape;

// Channels stay last if either operand has them so. PyTorch makes exceptions for float64, and for
// what it does not give to cuDNN.
MemoryFormat FormatFor(const Tensor& input, const Tensor& weight, const ConvShape& shape) {
  if (input.dtype() == DType::kFloat64 || shape.has_wide_output_padding() || input.numel() == 0) {
    return MemoryFormat::kContiguous;
  }
  const MemoryFormat format = input.suggest_memory_format();
  return format != MemoryFormat::kContiguous ? format : weight.suggest_memory_format();
}

// cuDNN takes an output padding below the stride. Each whole stride beyond is one more input of
// zero.
Tensor PadForOutput(const Tensor& input, const ConvShape& shape) {
  Dims sizes = input.sizes();
  for (size_t axis = 0; axis < shape.stride.size(); ++axis) {
    sizes[axis + 2] += shape.output_padding[axis] / shape.stride[axis];
  }
  Tensor padded = Tensor::Empty(input.dtype(), sizes, MemoryFormat::kContiguous, input.device());
  Zero(padded);
  Copy(padded.AsStrided(input.sizes(), padded.strides(), 0), input);
  return padded;
}

// cuDNN tells the format from the strides, even from those of an axis of size 1.
Tensor InFormat(const Tensor& tensor, MemoryFormat format) {
  const Tensor dense = Contiguous(tensor, format);
  return dense.AsStrided(dense.sizes(), DenseStrides(dense.sizes(), format), dense.offset());
}

Image ImageOf(const Tensor& tensor) { return {tensor.data(), tensor.sizes(), tensor.strides()}; }

// In two or three dimensions.
Tensor Convolve(Library& library, const Tensor& input, const Tensor& weight,
                const ConvShape& shape) {
  const MemoryFormat format = FormatFor(input, weight, shape);
  Tensor output = Tensor::Empty(input.dtype(), shape.output_sizes, format, input.device());
  if (output.numel() == 0) return output;
  const Tensor images =
      InFormat(shape.has_wide_output_padding() ? PadForOutput(input, shape) : input, format);
  const Tensor filters = InFormat(weight, format);
  library.Convolve({input.dtype(), ImageOf(images), ImageOf(filters), ImageOf(output), shape.stride,
                    shape.padding, shape.dilation, shape.transposed});
  return output;
}

// As PyTorch does: on a contiguous input, as an image of height 1.
Tensor Convolve1d(Library& library, const Tensor& input, const Tensor& weight, ConvShape shape) {
  shape.stride.insert(0, 1);
  shape.padding.insert(0, 0);
  shape.dilation.insert(0, 1);
  shape.output_padding.insert(0, 0);
  shape.output_sizes.insert(2, 1);
  return Squeeze(Convolve(library, Unsqueeze(Contiguous(input), 2), Unsqueeze(weight, 2), shape),
                 2);
}

}  // namespace

Tensor Convolution(const Tensor& input, const Tensor& weight, const Tensor& bias, IntSpan stride,
                   IntSpan padding, IntSpan dilation, bool transposed, IntSpan output_padding,
                   int64_t groups) {
  const ConvShape shape = cpu::CheckConvolution(input, weight, bias, stride, padding, dilation,
                                                transposed, output_padding, groups);
  cpu::CheckDType(input.dtype(), cpu::kFloats);
  const DeviceGuard guard(CommonDevice({&input, &weight, &bias}));
  Tensor output = input.rank() == 3 ? Convolve1d(guard.library(), input, weight, shape)
                                    : Convolve(guard.library(), input, weight, shape);
  // Compiled models add the bias in their own next kernel, and pass none.
  if (bias.defined() && output.numel() > 0) {
    Dims strides(output.rank(), 0);
    strides[1] = bias.stride(0);
    AddInPlace(output, bias.AsStrided(output.sizes(), strides, bias.offset()));
  }
  return output;
}

}  // namespace aoti::shim::cuda
