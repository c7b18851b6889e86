#include "aoti_shim/cpu/quantized/layers.h"

#include <algorithm>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/conv_shape.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/conv/packed.h"
#include "aoti_shim/cpu/conv/staging.h"
#include "aoti_shim/cpu/packed/linear.h"
#include "aoti_shim/cpu/packed/staged_input.h"
#include "aoti_shim/cpu/quantized/operands.h"

namespace aoti::shim::cpu {
namespace {

constexpr DTypeSet kQuantized = kBytes | DTypeSet{DType::kFloat8E4M3FN};

bool IsFloat8(const QuantizedOperands& operands) {
  return operands.input.dtype() == DType::kFloat8E4M3FN;
}

void CheckOperands(const QuantizedOperands& operands) {
  const Tensor& input = operands.input;
  CheckDType(input.dtype(), kQuantized);
  CheckDType(operands.weight.dtype(), {IsFloat8(operands) ? input.dtype() : DType::kInt8});
  const int64_t zero_point = operands.input_quantization.zero_point;
  const int64_t low = input.dtype() == DType::kInt8 ? -128 : 0;
  Require(zero_point >= low && zero_point <= (IsFloat8(operands) ? 0 : low + 255), "zero point ",
          zero_point, " is out of range for ", input);
  const auto has_zero_points = [&] {
    const Tensor zeros = ToFloats(operands.weight_zero_points);
    return std::any_of(zeros.data<float>(), zeros.data<float>() + zeros.numel(),
                       [](float zero) { return zero != 0; });
  };
  if (DeriveFrom(operands.weight_zero_points, {}, has_zero_points)) {
    Fail(ErrorCode::kUnsupported,
         "expected the weight's zero points to be 0; quantize weights symmetrically");
  }
}

void CheckResidual(const Residual& residual, IntSpan sizes) {
  if (residual.name == "none") return;
  Require(residual.name == "add" || residual.name == "sum",
          "expected the binary post-op none, add or sum, got ", residual.name);
  Require(residual.alpha == 1, "expected an alpha of 1, got ", residual.alpha);
  Require(residual.tensor.defined() && residual.tensor.numel() == Product(sizes),
          "expected a tensor of sizes ", sizes, " to add, got ", residual.tensor);
  if (residual.name == "sum") residual.tensor.CheckWritable();
}

// The kernels read no float8, so that is widened.
Tensor WithoutFloat8(const Tensor& tensor) {
  return tensor.dtype() == DType::kFloat8E4M3FN ? Cast(tensor, DType::kFloat32) : tensor;
}

// Has `multiply` write the output. Its `sizes` and the residual have the channels last.
Tensor Solve(IntSpan sizes, const QuantizedOperands& operands, const Residual& residual,
             const QuantizedOutput& output, FunctionRef<void(const Finishing&)> multiply) {
  CheckResidual(residual, sizes);
  const bool sums = residual.name == "sum";
  const DType dtype =
      sums ? residual.tensor.dtype() : output.dtype.value_or(operands.input.dtype());
  CheckDType(dtype, kQuantized | kActivations);
  const int64_t channels = sizes[sizes.size() - 1];
  const Tensor scales = PerChannel(operands.weight_scales, channels, "scales");
  const Tensor bias = ChannelBias(operands.bias, channels);

  const bool float8 = dtype == DType::kFloat8E4M3FN;
  const bool in_place = sums && !float8 && residual.tensor.is_contiguous() &&
                        !MayOverlap(residual.tensor, operands.input);
  Tensor result =
      in_place ? residual.tensor : Tensor::Empty(float8 ? DType::kFloat32 : dtype, sizes);
  Finishing finishing = {.out = {result.data(), result.dtype(), channels},
                         .scale = static_cast<float>(operands.input_quantization.scale),
                         .scales = RowsOf(scales),
                         .bias = RowsOf(bias),
                         .activation = output.activation,
                         .out_factor = 1 / static_cast<float>(output.quantization.scale),
                         .out_zero = static_cast<float>(output.quantization.zero_point)};
  Tensor other;
  if (residual.name != "none") {
    const bool readable = (kBytes | kActivations).contains(residual.tensor.dtype());
    other = readable ? Contiguous(residual.tensor) : ToFloats(residual.tensor);
    finishing.binary = Binary::kAdd;
    finishing.other = {other.data(), other.dtype(), channels};
    finishing.other_scale = static_cast<float>(residual.quantization.scale);
    finishing.other_zero = static_cast<float>(residual.quantization.zero_point);
  }
  if (result.numel() > 0) multiply(finishing);
  if (float8) result = Quantize(result, {}, dtype);
  if (!sums) return result;
  if (!in_place) Copy(residual.tensor, View(result, residual.tensor.sizes()));
  return residual.tensor;
}

Tensor MoveChannelsLast(const Tensor& self) { return MoveDim(self, 1, self.rank() - 1); }
Tensor MoveChannelsBack(const Tensor& self) { return MoveDim(self, self.rank() - 1, 1); }

}  // namespace

Tensor QuantizedLinear(const QuantizedOperands& operands, const Residual& residual,
                       const QuantizedOutput& output) {
  CheckOperands(operands);
  const Tensor& input = operands.input;
  const Tensor& weight = operands.weight;
  Require(input.rank() > 0 && weight.rank() == 2 && input.size(-1) == weight.size(0),
          "expected a [..., k] input and a [k, n] weight, got ", input, " and ", weight);
  const Tensor rows =
      Reshape(input, {Product({input.sizes().data(), input.sizes().size() - 1}), input.size(-1)});
  Dims sizes = input.sizes();
  sizes.back() = weight.size(1);
  return Solve(sizes, operands, residual, output, [&](const Finishing& finishing) {
    PlainLinear(WithoutFloat8(rows), static_cast<int32_t>(operands.input_quantization.zero_point),
                Transpose(WithoutFloat8(weight), 0, 1), finishing);
  });
}

Tensor QuantizedConvolution(QuantizedOperands operands, IntSpan stride, IntSpan padding,
                            IntSpan dilation, int64_t groups, const Residual& residual,
                            const QuantizedOutput& output) {
  CheckOperands(operands);
  // PyTorch packs a one-dimensional kernel as a two-dimensional one of height 1.
  if (operands.input.rank() == 3 && operands.weight.rank() == 4) {
    operands.weight = Squeeze(operands.weight, 2);
  }
  // The check of sizes wants operands of one dtype.
  const ConvShape shape =
      CheckConvolution(ViewAsDType(operands.input, operands.weight.dtype()), operands.weight, {},
                       stride, padding, dilation, false, {0}, groups);
  Require(operands.weight.numel() > 0, "expected a weight with elements, got ", operands.weight);
  Residual moved = residual;
  if (residual.tensor.defined()) {
    Require(shape.output_sizes == residual.tensor.sizes(), "expected a tensor of sizes ",
            IntSpan(shape.output_sizes), " to add, got ", residual.tensor);
    moved.tensor = MoveChannelsLast(residual.tensor);
  }
  Dims sizes = shape.output_sizes;
  sizes.push_back(shape.output_sizes[1]);
  sizes.erase(1);
  return MoveChannelsBack(Solve(sizes, operands, moved, output, [&](const Finishing& finishing) {
    const Tensor input = WithoutFloat8(operands.input);
    ConvolvePacked(ToChannelsLast(input, input.dtype()),
                   static_cast<int32_t>(operands.input_quantization.zero_point),
                   WithoutFloat8(operands.weight), shape, finishing, Split::kByShape);
  }));
}

}  // namespace aoti::shim::cpu
