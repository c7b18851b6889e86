#include "aoti_shim/onednn/kernels.h"

#include <utility>
#include <vector>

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
          output, stride, gaps, pad_before, pad_after, CallerScratch(), kAllowEmpty);
    }
    return dnnl::convolution_forward::primitive_desc(
        CpuEngine(), kInference, dnnl::algorithm::convolution_direct, input, weight, bias, output,
        stride, gaps, pad_before, pad_after, CallerScratch(), kAllowEmpty);
  };
  return MakePrimitiveKernel(problem, operands, propose);
}

std::shared_ptr<const Kernel> MakeMatmul(const Problem& problem) {
  OperandDescs operands = {ToDesc(problem.input), ToDesc(problem.weight), ToDesc(problem.bias),
                           ToDesc(problem.output)};
  if (!operands.bias.is_zero()) {
    operands.bias = {{1, problem.bias.sizes[0]}, operands.bias.get_data_type(), Tag::ab};
  }
  const auto propose = [&](DataType type) -> dnnl::primitive_desc {
    const auto plain = [type](const MemoryDesc& desc, Tag tag) {
      return desc.is_zero() ? desc : MemoryDesc(desc.get_dims(), type, tag);
    };
    // The primitive packs a changing weight itself, a block at a time.
    const Tag order = problem.weight.strides[1] == 1 ? Tag::ab : Tag::ba;
    const MemoryDesc weight = plain(operands.weight, problem.prepacked ? Tag::any : order);
    return dnnl::matmul::primitive_desc(
        CpuEngine(), plain(operands.input, Tag::ab), weight, plain(operands.bias, Tag::ab),
        plain(operands.output, Tag::ab), CallerScratch(), kAllowEmpty);
  };
  return MakePrimitiveKernel(problem, operands, propose);
}

}  // namespace aoti::shim::onednn
