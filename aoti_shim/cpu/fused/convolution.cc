#include "aoti_shim/cpu/fused/convolution.h"

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/conv_shape.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/core/weight_home.h"
#include "aoti_shim/cpu/conv/candidates.h"
#include "aoti_shim/cpu/post_ops/post_ops.h"
#include "aoti_shim/opaque/opaque_layout.h"

namespace aoti::shim::cpu {
namespace {

struct Window {
  IntSpan stride;
  IntSpan padding;
  IntSpan dilation;
  IntSpan output_padding;
  int64_t groups = 1;
  bool transposed = false;
};

struct RegroupedWeight {
  Tensor tensor;
};

// From [outputs, inputs / groups, ...] to [inputs, outputs / groups, ...].
Tensor SwapChannels(const Tensor& weight, int64_t groups) {
  Require(weight.rank() > 2 && groups > 0 && weight.size(0) % groups == 0, "cannot divide weight ",
          weight, " into ", groups, " groups");
  if (groups == 1) return Transpose(weight, 0, 1);
  // No strides express this, so a copy is kept with the weight.
  const auto regroup = [&] {
    Dims sizes = weight.sizes();
    sizes[0] /= groups;
    sizes.insert(0, groups);
    return RegroupedWeight{
        opaque::AsConstant(Flatten(Transpose(View(Readable(weight), sizes), 1, 2), 0, 1))};
  };
  return weight.storage().Derived<RegroupedWeight>({groups}, regroup).tensor;
}

// One call's operands, checked.
class Layer {
 public:
  Layer(const Tensor& input, const Tensor& weight, const Tensor& bias, const Window& window)
      : was_opaque_(opaque::WasOpaque(weight)),
        input_(input),
        weight_(window.transposed && was_opaque_ ? SwapChannels(weight, window.groups) : weight),
        bias_(bias.defined() ? Cast(bias, input.dtype()) : bias),
        shape_(CheckConvolution(input_, weight_, bias_, window.stride, window.padding,
                                window.dilation, window.transposed, window.output_padding,
                                window.groups)) {
    CheckDType(input.dtype(), {DType::kFloat32, DType::kBFloat16, DType::kFloat16});
    Require(input.rank() > 3, "expected an input of rank 4 or 5, got ", input);
  }

  Tensor Run(const PostOps& ops) const {
    Tensor output = Tensor::Empty(input_.dtype(), shape_.output_sizes, OutputFormat());
    if (output.numel() == 0) return output;
    if (ops.binary == Binary::kNone || ops.binary == Binary::kAdd) {
      Convolve({output, input_, weight_, bias_, shape_, ops.other, ops.activation});
    } else {
      Convolve({output, input_, weight_, bias_, shape_});
      ApplyPostOps(output, ops);
    }
    return output;
  }

  void RunInPlace(const PostOps& ops) const {
    const Tensor& output = ops.other;
    Require(shape_.output_sizes == output.sizes() && output.dtype() == input_.dtype(),
            "expected to accumulate into ", input_.dtype(), shape_.output_sizes, ", got ", output);
    output.CheckWritable();
    if (output.numel() > 0 && ops.binary == Binary::kAdd && output.is_dense() && !Reads(output)) {
      Convolve({output, input_, weight_, bias_, shape_, output, ops.activation});
    } else {
      Copy(output, Run(ops));
    }
  }

 private:
  bool Reads(const Tensor& tensor) const {
    return MayOverlap(tensor, input_) || MayOverlap(tensor, weight_) ||
           (bias_.defined() && MayOverlap(tensor, bias_));
  }

  MemoryFormat OutputFormat() const {
    if (!was_opaque_ && input_.suggest_memory_format() == MemoryFormat::kContiguous) {
      return weight_.suggest_memory_format();
    }
    return input_.rank() == 4 ? MemoryFormat::kChannelsLast : MemoryFormat::kChannelsLast3d;
  }

  bool was_opaque_;
  Tensor input_;
  Tensor weight_;
  Tensor bias_;
  ConvShape shape_;
};

PostOps BinaryOps(std::string_view binary, const Tensor& other, std::optional<double> alpha,
                  Activation activation) {
  Require(alpha.value_or(1) == 1, "expected an alpha of 1, got ", alpha.value_or(1));
  return {ParseBinary(binary), other, activation};
}

}  // namespace

Tensor ConvolutionPointwise(const Tensor& input, const Tensor& weight, const Tensor& bias,
                            IntSpan padding, IntSpan stride, IntSpan dilation, int64_t groups,
                            Activation activation) {
  return Layer(input, weight, bias, {stride, padding, dilation, {}, groups})
      .Run({.activation = activation});
}

Tensor ConvolutionBinary(const Tensor& input, const Tensor& other, const Tensor& weight,
                         const Tensor& bias, IntSpan padding, IntSpan stride, IntSpan dilation,
                         int64_t groups, std::string_view binary, std::optional<double> alpha,
                         Activation activation) {
  return Layer(input, weight, bias, {stride, padding, dilation, {}, groups})
      .Run(BinaryOps(binary, other, alpha, activation));
}

Tensor ConvolutionBinaryInPlace(const Tensor& other, const Tensor& input, const Tensor& weight,
                                const Tensor& bias, IntSpan padding, IntSpan stride,
                                IntSpan dilation, int64_t groups, std::string_view binary,
                                std::optional<double> alpha, Activation activation) {
  Layer(input, weight, bias, {stride, padding, dilation, {}, groups})
      .RunInPlace(BinaryOps(binary, other, alpha, activation));
  return other;
}

Tensor ConvolutionTransposePointwise(const Tensor& input, const Tensor& weight, const Tensor& bias,
                                     IntSpan padding, IntSpan output_padding, IntSpan stride,
                                     IntSpan dilation, int64_t groups, Activation activation) {
  return Layer(input, weight, bias, {stride, padding, dilation, output_padding, groups, true})
      .Run({.activation = activation});
}

}  // namespace aoti::shim::cpu
