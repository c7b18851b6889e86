#include "aoti_shim/cpu/quantized/layers.h"

#include <algorithm>
#include <vector>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/conv_shape.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/conv/convolution.h"
#include "aoti_shim/cpu/quantized/int8.h"
#include "aoti_shim/cpu/quantized/operands.h"
#include "aoti_shim/cpu/quantized/panels.h"
#include "aoti_shim/cpu/quantized/scaled_mm.h"
#include "aoti_shim/onednn/opaque_layout.h"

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
  const Tensor zeros = ToFloats(operands.weight_zero_points);
  if (std::any_of(zeros.data<float>(), zeros.data<float>() + zeros.numel(),
                  [](float zero) { return zero != 0; })) {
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

// Turns bare sums into the output. They and the residual have the channels as their last dimension.
Tensor Finish(const Tensor& sums, const QuantizedOperands& operands, const Residual& residual,
              const QuantizedOutput& output) {
  CheckResidual(residual, sums.sizes());
  const bool in_place = residual.name == "sum";
  const DType dtype =
      in_place ? residual.tensor.dtype() : output.dtype.value_or(operands.input.dtype());
  CheckDType(dtype, kQuantized | kActivations);

  const Tensor values = ToFloats(sums);
  ScaleChannels(values, static_cast<float>(operands.input_quantization.scale),
                operands.weight_scales, operands.bias);
  PostOps post_ops = {.activation = output.activation};
  if (residual.name != "none") {
    post_ops.binary = Binary::kAdd;
    post_ops.other = View(Dequantize(residual.tensor, residual.quantization), values.sizes());
  }
  ApplyPostOps(values, post_ops);
  Tensor result = Quantize(values, output.quantization, dtype);
  if (!in_place) return result;
  Copy(residual.tensor, View(result, residual.tensor.sizes()));
  return residual.tensor;
}

Tensor MoveChannelsLast(const Tensor& self) { return MoveDim(self, 1, self.rank() - 1); }
Tensor MoveChannelsBack(const Tensor& self) { return MoveDim(self, self.rank() - 1, 1); }

// Cuts a weight into slices of `step` input channels. Those of a constant are constants
// too, so that the convolution packs them only once.
std::vector<Tensor> SliceWeight(const Tensor& weight, int64_t step, DType dtype) {
  std::vector<Tensor> slices;
  for (int64_t first = 0; first < weight.size(1); first += step) {
    const Tensor slice =
        Cast(Narrow(weight, 1, first, std::min(step, weight.size(1) - first)), dtype);
    slices.push_back(weight.is_constant() ? onednn::AsConstant(slice) : slice);
  }
  return slices;
}

// The bare sums, with the channels as their last dimension. Floating-point convolutions compute
// them, each over so few input channels that it never rounds an integer.
Tensor Convolve(const QuantizedOperands& operands, const ConvShape& shape) {
  const Tensor& weight = operands.weight;
  const int64_t channels = weight.size(1);
  const int64_t window = weight.numel() / (weight.size(0) * channels);
  const DType dtype = window > kExactDepth ? DType::kFloat64 : DType::kFloat32;
  int64_t step = channels;
  if (!IsFloat8(operands) && window <= kExactDepth && channels * window > kExactDepth) {
    constexpr int64_t kVector = 16;
    step = kExactDepth / window;
    if (step > kVector) step -= step % kVector;
  }
  const std::vector<Tensor> slices =
      DeriveFrom(weight, {step}, [&] { return SliceWeight(weight, step, dtype); });

  // [batch, positions..., groups, channels]
  const Tensor input = MoveChannelsLast(operands.input);
  Dims sizes = input.sizes();
  sizes.back() = shape.groups;
  sizes.push_back(channels);
  const Tensor grouped = Reshape(input, sizes);
  const auto convolve_slice = [&](int64_t i) {
    const Tensor part = Dequantize(Narrow(grouped, -1, i * step, slices[i].size(1)),
                                   {.zero_point = operands.input_quantization.zero_point});
    return MoveChannelsLast(ExactConvolution(Cast(MoveChannelsBack(Flatten(part, -2, -1)), dtype),
                                             slices[i], shape.stride, shape.padding, shape.dilation,
                                             shape.groups));
  };
  Tensor first = convolve_slice(0);
  if (slices.size() == 1) return first;

  Tensor sums = Contiguous(Cast(first, DType::kInt32));
  const int64_t outputs = sums.size(-1);
  for (int64_t i = 1; i < std::ssize(slices); ++i) {
    ForEachRow(ToFloats(convolve_slice(i)), [&](int64_t row, const float* parts) {
      int32_t* const to = sums.data<int32_t>() + row * outputs;
#pragma omp simd
      for (int64_t j = 0; j < outputs; ++j) AddPartialSum(parts[j], to[j]);
    });
  }
  return sums;
}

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
  const Quantization centring = {.zero_point = operands.input_quantization.zero_point};
  const Tensor sums = IsFloat8(operands) ? Float8Product(rows, weight)
                                         : IntegerProduct(Dequantize(rows, centring), weight);
  Dims sizes = input.sizes();
  sizes.back() = weight.size(1);
  return Finish(View(sums, sizes), operands, residual, output);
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
  return MoveChannelsBack(Finish(Convolve(operands, shape), operands, moved, output));
}

}  // namespace aoti::shim::cpu
