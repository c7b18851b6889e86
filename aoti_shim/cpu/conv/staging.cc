#include "aoti_shim/cpu/conv/staging.h"

#include "aoti_shim/core/channels_last.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/conv/kernels/kernels.h"

namespace aoti::shim::cpu {
namespace {

Tensor EmptyChannelsLast(IntSpan sizes) {
  return Tensor::EmptyStrided(DType::kFloat32, sizes, ChannelsLastStrides(sizes));
}

bool IsReady(const Tensor& tensor) {
  return tensor.dtype() == DType::kFloat32 && IsChannelsLast(tensor);
}

// Copy, with a faster way between the two usual layouts.
void CopyImages(const Tensor& to, const Tensor& from) {
  if (to.dtype() == DType::kFloat32 && from.dtype() == DType::kFloat32 &&
      to.sizes() == from.sizes() && to.is_contiguous() != from.is_contiguous()) {
    const int64_t count = to.size(0);
    const int64_t channels = to.size(1);
    const int64_t pixels = to.numel() / count / channels;
    if (from.is_contiguous() && IsChannelsLast(to)) {
      return TransposeEach(from.data<float>(), count, channels, pixels, to.data<float>());
    }
    if (to.is_contiguous() && IsChannelsLast(from)) {
      return TransposeEach(from.data<float>(), count, pixels, channels, to.data<float>());
    }
  }
  Copy(to, from);
}

Tensor ToChannelsLast(const Tensor& tensor) {
  if (IsReady(tensor)) return tensor;
  Tensor copy = EmptyChannelsLast(tensor.sizes());
  CopyImages(copy, tensor);
  return copy;
}

}  // namespace

ConvProblem OutlineOf(const ConvCall& call) {
  const ConvShape& shape = call.shape;
  ConvProblem problem = {.batch = call.input.size(0),
                         .groups = shape.groups,
                         .group_inputs = call.weight.size(1),
                         .group_outputs = call.weight.size(0) / shape.groups,
                         .activation = call.activation};
  const size_t rank = shape.stride.size();
  for (size_t axis = 0; axis < rank; ++axis) {
    problem.axes[problem.axes.size() - rank + axis] = {.input = call.input.sizes()[axis + 2],
                                                       .output = shape.output_sizes[axis + 2],
                                                       .kernel = call.weight.sizes()[axis + 2],
                                                       .stride = shape.stride[axis],
                                                       .dilation = shape.dilation[axis],
                                                       .padding = shape.padding[axis]};
  }
  return problem;
}

void RunStaged(const ConvCall& call, FunctionRef<void(const ConvProblem&)> kernel) {
  const Tensor input = ToChannelsLast(call.input);
  const Tensor weight = call.weight.is_contiguous() ? Cast(call.weight, DType::kFloat32)
                                                    : ToChannelsLast(call.weight);
  const Tensor bias = call.bias.defined() ? Contiguous(Cast(call.bias, DType::kFloat32)) : Tensor();
  const bool in_place = IsReady(call.output);
  const Tensor output = in_place ? call.output : EmptyChannelsLast(call.output.sizes());

  ConvProblem problem = OutlineOf(call);
  problem.weight_is_channels_last = IsChannelsLast(weight);
  problem.input = input.data<float>();
  problem.weight = weight.data<float>();
  problem.output = output.data<float>();
  if (bias.defined()) problem.bias = bias.data<float>();
  if (call.residual.defined()) {
    const bool ready = call.residual.sizes() == output.sizes() && IsReady(call.residual);
    if (!ready) CopyImages(output, call.residual);
    problem.residual = (ready ? call.residual : output).data<float>();
  }
  kernel(problem);
  if (!in_place) CopyImages(call.output, output);
}

}  // namespace aoti::shim::cpu
