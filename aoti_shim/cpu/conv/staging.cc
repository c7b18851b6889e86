#include "aoti_shim/cpu/conv/staging.h"

#include "aoti_shim/core/channels_last.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/conv/kernels/kernels.h"
#include "aoti_shim/cpu/conv/packed.h"
#include "aoti_shim/cpu/packed/staged_input.h"

namespace aoti::shim::cpu {
namespace {

Tensor EmptyChannelsLast(IntSpan sizes, DType dtype) {
  return Tensor::EmptyStrided(dtype, sizes, ChannelsLastStrides(sizes));
}

bool IsReady(const Tensor& tensor, DType dtype = DType::kFloat32) {
  return tensor.dtype() == dtype && IsChannelsLast(tensor);
}

// Copy, with a faster way for floats in the two usual layouts.
void CopyImages(const Tensor& to, const Tensor& from) {
  const auto is_usual = [](const Tensor& images) {
    return !IsInteger(images.dtype()) && images.element_size() > 1 &&
           (images.is_contiguous() || IsChannelsLast(images));
  };
  if (to.sizes() != from.sizes() || !is_usual(to) || !is_usual(from)) return Copy(to, from);
  if (AreEquivalentStrides(to.sizes(), to.strides(), from.strides()))
    return ConvertFloats(to, from);
  if (to.dtype() != DType::kFloat32 || from.dtype() != DType::kFloat32) {
    const Tensor wide = EmptyLike(from.dtype() != DType::kFloat32 ? from : to, DType::kFloat32);
    CopyImages(wide, from);
    return CopyImages(to, wide);
  }
  const int64_t count = to.size(0);
  const int64_t channels = to.size(1);
  const int64_t pixels = to.numel() / count / channels;
  if (from.is_contiguous()) {
    TransposeEach(from.data<float>(), count, channels, pixels, to.data<float>());
  } else {
    TransposeEach(from.data<float>(), count, pixels, channels, to.data<float>());
  }
}

Tensor ToFloatFilters(const Tensor& weight) {
  if (!weight.is_contiguous()) return ToChannelsLast(weight, DType::kFloat32);
  if (weight.dtype() == DType::kFloat32) return weight;
  Tensor wide = Tensor::Empty(DType::kFloat32, weight.sizes());
  ConvertFloats(wide, weight);
  return wide;
}

// The residual in the layout of `output`, which holds it if it has to be copied.
Tensor StageResidual(const Tensor& residual, const Tensor& output) {
  if (residual.sizes() == output.sizes() && IsReady(residual, output.dtype())) return residual;
  CopyImages(output, residual);
  return output;
}

}  // namespace

std::array<ConvAxis, 3> AxesOf(const Tensor& input, const Tensor& weight, const ConvShape& shape) {
  std::array<ConvAxis, 3> axes;
  const size_t rank = shape.stride.size();
  for (size_t axis = 0; axis < rank; ++axis) {
    axes[axes.size() - rank + axis] = {.input = input.sizes()[axis + 2],
                                       .output = shape.output_sizes[axis + 2],
                                       .kernel = weight.sizes()[axis + 2],
                                       .stride = shape.stride[axis],
                                       .dilation = shape.dilation[axis],
                                       .padding = shape.padding[axis]};
  }
  return axes;
}

Tensor ToChannelsLast(const Tensor& images, DType dtype) {
  if (IsReady(images, dtype)) return images;
  Tensor copy = EmptyChannelsLast(images.sizes(), dtype);
  CopyImages(copy, images);
  return copy;
}

ConvProblem OutlineOf(const ConvCall& call) {
  return {.batch = call.input.size(0),
          .axes = AxesOf(call.input, call.weight, call.shape),
          .groups = call.shape.groups,
          .group_inputs = call.weight.size(1),
          .group_outputs = call.weight.size(0) / call.shape.groups,
          .activation = call.activation};
}

void RunStaged(const ConvCall& call, FunctionRef<void(const ConvProblem&)> kernel) {
  const Tensor input = ToChannelsLast(call.input, DType::kFloat32);
  const Tensor weight = ToFloatFilters(KeptReadable(call.weight));
  const Tensor bias = call.bias.defined() ? Contiguous(Cast(call.bias, DType::kFloat32)) : Tensor();
  const bool in_place = IsReady(call.output);
  const Tensor output =
      in_place ? call.output : EmptyChannelsLast(call.output.sizes(), DType::kFloat32);

  ConvProblem problem = OutlineOf(call);
  problem.weight_is_channels_last = IsChannelsLast(weight);
  problem.input = input.data<float>();
  problem.weight = weight.data<float>();
  problem.output = output.data<float>();
  if (bias.defined()) problem.bias = bias.data<float>();
  if (call.residual.defined())
    problem.residual = StageResidual(call.residual, output).data<float>();
  kernel(problem);
  if (!in_place) CopyImages(call.output, output);
}

void RunPacked(const ConvCall& call, Split split) {
  // What has to be transposed is so as float32.
  const auto staged_dtype = [](const Tensor& images) {
    return IsChannelsLast(images) ? images.dtype() : DType::kFloat32;
  };
  const Tensor input = ToChannelsLast(call.input, staged_dtype(call.input));
  const bool in_place = IsChannelsLast(call.output);
  const Tensor output =
      in_place ? call.output : EmptyChannelsLast(call.output.sizes(), DType::kFloat32);
  const Tensor bias = WithDenseRows(call.bias);
  Finishing finishing = {.out = {output.data(), output.dtype(), output.size(1)},
                         .bias = RowsOf(bias),
                         .activation = call.activation};
  if (call.residual.defined()) {
    finishing.binary = Binary::kAdd;
    finishing.other = {StageResidual(call.residual, output).data(), output.dtype(), output.size(1)};
  }
  ConvolvePacked(input, 0, call.weight, call.shape, finishing, split);
  if (!in_place) CopyImages(call.output, output);
}

}  // namespace aoti::shim::cpu
