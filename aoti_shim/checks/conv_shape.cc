#include "aoti_shim/checks/conv_shape.h"

#include <algorithm>
#include <functional>
#include <string_view>

#include "aoti_shim/checks/pytorch_backend.h"
#include "aoti_shim/core/views.h"
#include "base/fail.h"

namespace aoti::shim::cpu {
namespace {

// Keeps the size arithmetic far from overflow.
constexpr int64_t kMaxParameter = INT32_MAX;

template <typename... Parts>
[[noreturn]] void Refuse(const Parts&... parts) {
  Fail(ErrorCode::kInvalidArgument, parts...);
}

Dims PerDimension(std::string_view name, IntSpan values, size_t count, int64_t least) {
  if (values.size() != 1 && values.size() != count) {
    Refuse("expected ", name, " to have one value, or one for each of ", count,
           " spatial dimensions, got ", values);
  }
  if (std::ranges::min(values) < least || std::ranges::max(values) > kMaxParameter) {
    Refuse("expected ", name, " between ", least, " and ", kMaxParameter, ", got ", values);
  }
  return values.size() == count ? Dims(values) : Dims(count, values[0]);
}

void CheckOperands(const Tensor& input, const Tensor& weight, const Tensor& bias) {
  if (weight.rank() < 3 || weight.rank() > 5) {
    Refuse("expected a weight of rank 3, 4 or 5, got ", weight);
  }
  if (input.rank() != weight.rank()) {
    Refuse("expected an input of rank ", weight.rank(), " for weight ", weight, ", got ", input);
  }
  for (const Tensor* operand : {&input, &weight, &bias}) {
    if (!operand->defined()) continue;
    if (operand->dtype() != input.dtype()) {
      Refuse("expected the weight and the bias to be ", input.dtype(), " like the input, got ",
             *operand);
    }
  }
}

int64_t OutputChannels(const Tensor& input, const Tensor& weight, const Tensor& bias,
                       const ConvShape& shape) {
  if (shape.groups < 1 || weight.size(0) < shape.groups || weight.size(0) % shape.groups != 0) {
    Refuse("expected groups to be a positive divisor of the first size of weight ", weight,
           ", got ", shape.groups);
  }
  const int64_t grouped = weight.size(1) * shape.groups;
  const int64_t inputs = shape.transposed ? weight.size(0) : grouped;
  const int64_t outputs = shape.transposed ? grouped : weight.size(0);
  if (input.size(1) != inputs) {
    Refuse("expected an input with ", inputs, " channels for weight ", weight, " and groups ",
           shape.groups, ", got ", input);
  }
  if (bias.defined() && (bias.rank() != 1 || bias.size(0) != outputs)) {
    Refuse("expected a bias of shape [", outputs, "] for weight ", weight, ", got ", bias);
  }
  // PyTorch's rule, although a sum of nothing would leave the bias.
  return inputs == 0 ? 0 : outputs;
}

int64_t OutputLength(const Tensor& input, const Tensor& weight, const ConvShape& shape, int axis) {
  const int64_t length = input.size(axis + 2);
  const int64_t taps = weight.size(axis + 2);
  const bool no_images = input.size(0) == 0 || input.size(1) == 0;
  if ((length == 0 && !no_images) || taps == 0 || std::max(length, taps) > kMaxParameter) {
    Refuse("expected spatial sizes between 1 and ", kMaxParameter, ", got input ", input,
           " and weight ", weight);
  }
  const int64_t span = shape.dilation[axis] * (taps - 1) + 1;
  if (!shape.transposed) {
    const int64_t padded = length + 2 * shape.padding[axis];
    if (padded < span) {
      Refuse("the kernel spans ", span, " elements of dimension ", axis + 2, ", but input ", input,
             " has only ", padded, " with padding");
    }
    return (padded - span) / shape.stride[axis] + 1;
  }
  if (shape.output_padding[axis] >= std::max(shape.stride[axis], shape.dilation[axis])) {
    Refuse("expected output_padding below stride ", shape.stride, " or dilation ", shape.dilation,
           ", got ", shape.output_padding);
  }
  const int64_t result = (length - 1) * shape.stride[axis] - 2 * shape.padding[axis] + span +
                         shape.output_padding[axis];
  if (result < (no_images ? 0 : 1)) {
    Refuse("padding ", shape.padding, " leaves no output for input ", input, " and weight ",
           weight);
  }
  return result;
}

bool SuggestsChannelsLast(const Tensor& tensor) {
  return tensor.suggest_memory_format() != MemoryFormat::kContiguous;
}

// In three dimensions only PyTorch's oneDNN back end keeps channels last. It
// leaves out other dtypes, some transposed cases, and small float32 problems.
bool KeepsChannelsLast3d(const Tensor& input, const Tensor& weight, const ConvShape& shape) {
  if (shape.has_wide_output_padding() || !PyTorchUsesOneDnnFor(input.dtype())) return false;
  if (input.dtype() != DType::kFloat32) return true;
  constexpr int64_t kSmallInput = 20480;
  return shape.groups > 1 || input.size(0) > 1 || (weight.size(-1) > 3 && weight.size(-2) > 3) ||
         input.numel() / input.size(-1) > kSmallInput;
}

// PyTorch makes a 1-d input contiguous, and convolves it as an image of height 1.
Dims OutputStrides1d(const Tensor& input, const Tensor& weight, Dims sizes) {
  const bool channels_last = SuggestsChannelsLast(Unsqueeze(weight, 2)) ||
                             (input.is_contiguous() && SuggestsChannelsLast(Unsqueeze(input, 2)));
  sizes.insert(2, 1);
  Dims strides =
      DenseStrides(sizes, channels_last ? MemoryFormat::kChannelsLast : MemoryFormat::kContiguous);
  strides.erase(2);
  return strides;
}

}  // namespace

bool ConvShape::has_wide_output_padding() const {
  return !std::ranges::equal(output_padding, stride, std::less());
}

ConvShape CheckConvolution(const Tensor& input, const Tensor& weight, const Tensor& bias,
                           IntSpan stride, IntSpan padding, IntSpan dilation, bool transposed,
                           IntSpan output_padding, int64_t groups) {
  CheckOperands(input, weight, bias);
  const int count = static_cast<int>(weight.rank()) - 2;
  ConvShape shape = {
      .stride = PerDimension("stride", stride, count, 1),
      .padding = PerDimension("padding", padding, count, 0),
      .dilation = PerDimension("dilation", dilation, count, 1),
      .output_padding =
          transposed ? PerDimension("output_padding", output_padding, count, 0) : Dims(count, 0),
      .groups = groups,
      .transposed = transposed,
  };
  shape.output_sizes = {input.size(0), OutputChannels(input, weight, bias, shape)};
  for (int axis = 0; axis < count; ++axis) {
    shape.output_sizes.push_back(OutputLength(input, weight, shape, axis));
  }
  return shape;
}

Dims ConvOutputStrides(const Tensor& input, const Tensor& weight, const ConvShape& shape) {
  const Dims& sizes = shape.output_sizes;
  if (input.numel() == 0) return DenseStrides(sizes);
  if (input.rank() == 3) return OutputStrides1d(input, weight, sizes);
  if (!SuggestsChannelsLast(input) && !SuggestsChannelsLast(weight)) return DenseStrides(sizes);
  if (input.rank() == 4) return DenseStrides(sizes, MemoryFormat::kChannelsLast);
  return DenseStrides(sizes, KeepsChannelsLast3d(input, weight, shape)
                                 ? MemoryFormat::kChannelsLast3d
                                 : MemoryFormat::kContiguous);
}

}  // namespace aoti::shim::cpu
