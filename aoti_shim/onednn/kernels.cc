#include "aoti_shim/onednn/kernels.h"

#include <algorithm>
#include <utility>

#include "aoti_shim/onednn/descriptors.h"
#include "aoti_shim/onednn/primitive_kernel.h"

namespace aoti::shim::onednn {
namespace {

using Tag = dnnl::memory::format_tag;
using Sizes = dnnl::memory::dims;

constexpr bool kAllowEmpty = true;

// oneDNN's axes are [groups,] outputs, inputs and space, also when transposed.
MemoryDesc ConvolutionWeight(const Operand& weight, const Window& window) {
  Sizes sizes = weight.sizes.ToVector();
  Sizes strides = weight.strides.ToVector();
  const int64_t group_size = sizes[0] /= window.groups;
  const int64_t group_stride = group_size * strides[0];
  if (window.transposed) {
    std::swap(sizes[0], sizes[1]);
    std::swap(strides[0], strides[1]);
  }
  if (window.groups > 1) {
    sizes.insert(sizes.begin(), window.groups);
    strides.insert(strides.begin(), group_stride);
  }
  return ToDesc({weight.dtype, sizes, strides});
}

MemoryDesc ChannelsLast(const MemoryDesc& desc, DataType type) {
  const int rank = desc.get_ndims();
  return {desc.get_dims(), type, rank == 3 ? Tag::nwc : rank == 4 ? Tag::nhwc : Tag::ndhwc};
}

dnnl::post_ops ToPostOps(const Epilogue& epilogue) {
  using enum cpu::Activation::Kind;
  using enum dnnl::algorithm;
  dnnl::post_ops ops;
  if (epilogue.accumulate) ops.append_sum();
  const auto then = [&](dnnl::algorithm function, float alpha = 0, float beta = 0) {
    ops.append_eltwise(function, alpha, beta);
    return ops;
  };
  const cpu::Activation& activation = epilogue.activation;
  switch (activation.kind) {
    case kNone:
      break;
    case kRelu:
      return then(eltwise_relu);
    case kLeakyRelu:
      return then(eltwise_relu, activation.alpha);
    case kHardtanh:
      // Crossed bounds give the upper one in PyTorch, and an error in oneDNN.
      return then(eltwise_clip, std::min(activation.alpha, activation.beta), activation.beta);
    case kHardsigmoid:
      return then(eltwise_hardsigmoid, 1.0F / 6, 0.5F);
    case kHardswish:
      return then(eltwise_hardswish, 1.0F / 6, 0.5F);
    case kSigmoid:
      return then(eltwise_logistic);
    case kSwish:
      return then(eltwise_swish, 1);
    case kTanh:
      return then(eltwise_tanh);
    case kGelu:
      return then(eltwise_gelu_erf);
    case kGeluTanh:
      return then(eltwise_gelu_tanh);
  }
  return ops;
}

}  // namespace

std::shared_ptr<const Kernel> MakeConvolution(const Problem& problem, const Window& window) {
  const OperandDescs operands = {ToDesc(problem.input), ConvolutionWeight(problem.weight, window),
                                 ToDesc(problem.bias), ToDesc(problem.output)};
  const Sizes stride = window.stride.ToVector();
  const Sizes pad_before = window.padding.ToVector();
  Sizes pad_after = pad_before;
  Sizes gaps = window.dilation.ToVector();
  for (size_t axis = 0; axis < gaps.size(); ++axis) {
    --gaps[axis];
    if (window.transposed) pad_after[axis] -= window.output_padding[axis];
  }
  dnnl::primitive_attr attributes = CallerScratch();
  attributes.set_post_ops(ToPostOps(problem.epilogue));

  // The fast kernels are channels-last; other activations are reordered for them.
  const auto propose = [&](DataType type) -> dnnl::primitive_desc {
    constexpr auto kInference = dnnl::prop_kind::forward_inference;
    const MemoryDesc input = ChannelsLast(operands.input, type);
    const MemoryDesc weight = AnyLayout(operands.weight, type);
    const MemoryDesc bias = AnyLayout(operands.bias, type);
    const MemoryDesc output = ChannelsLast(operands.output, type);
    if (window.transposed) {
      return dnnl::deconvolution_forward::primitive_desc(
          CpuEngine(), kInference, dnnl::algorithm::deconvolution_direct, input, weight, bias,
          output, stride, gaps, pad_before, pad_after, attributes, kAllowEmpty);
    }
    return dnnl::convolution_forward::primitive_desc(
        CpuEngine(), kInference, dnnl::algorithm::convolution_direct, input, weight, bias, output,
        stride, gaps, pad_before, pad_after, attributes, kAllowEmpty);
  };
  return MakePrimitiveKernel(problem, operands, propose);
}

}  // namespace aoti::shim::onednn
