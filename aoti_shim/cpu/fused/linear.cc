#include "aoti_shim/cpu/fused/linear.h"

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/gemm/fused_matmul.h"
#include "aoti_shim/cpu/packed/linear.h"
#include "aoti_shim/cpu/packed/staged_input.h"
#include "aoti_shim/cpu/post_ops/post_op_kernel.h"
#include "aoti_shim/cpu/post_ops/post_ops.h"

namespace aoti::shim::cpu {
namespace {

Tensor Linear(const Tensor& input, const Tensor& weight, const Tensor& bias, const PostOps& ops) {
  CheckDType(input.dtype(), {DType::kFloat32, DType::kBFloat16, DType::kFloat16});
  Require(weight.rank() == 2 && input.rank() >= 1 && input.size(-1) == weight.size(1),
          "expected an input [..., K] and a weight [N, K], got ", input, " and ", weight);
  Dims sizes = input.sizes();
  sizes.back() = 1;
  const int64_t rows = Product(sizes);
  const int64_t cols = sizes.back() = weight.size(0);

  Tensor output = Tensor::Empty(input.dtype(), sizes);
  const Tensor x = Reshape(input, {rows, input.size(-1)});
  const Tensor result = output.AsStrided({rows, cols}, {cols, 1}, 0);
  const bool is_usual =
      weight.dtype() == input.dtype() && (!bias.defined() || Dims{cols} == bias.sizes());
  if (is_usual && SuitsFloatLinear(rows, weight)) {
    const auto as_rows = [&](const Tensor& tensor) {
      return tensor.defined() ? WithDenseRows(Cast(tensor, input.dtype())) : tensor;
    };
    const Tensor offsets = as_rows(bias);
    const Tensor other = ops.binary != Binary::kNone
                             ? as_rows(Reshape(Expand(ops.other, sizes), {rows, cols}))
                             : Tensor();
    FloatLinear(x, weight,
                {.out = RowsOf(result),
                 .bias = RowsOf(offsets),
                 .binary = ops.binary,
                 .other = RowsOf(other),
                 .activation = ops.activation});
    return output;
  }

  Tensor other;
  Matrix<const float> operand;
  if (ops.binary != Binary::kNone) {
    other = Reshape(Expand(Cast(ops.other, DType::kFloat32), sizes), {rows, cols});
    operand = {other.data<float>(), other.stride(0), other.stride(1)};
  }
  FusedAddmmOut(
      result, bias.defined() ? Cast(bias, input.dtype()) : bias, x, Transpose(weight, 0, 1),
      [&](Matrix<float> sums, int64_t row, int64_t height, int64_t col, int64_t width) {
        ApplyToBlock(sums, operand.From(row, col), height, width, ops.binary, ops.activation);
      });
  return output;
}

}  // namespace

Tensor LinearPointwise(const Tensor& input, const Tensor& weight, const Tensor& bias,
                       Activation activation) {
  return Linear(input, weight, bias, {.activation = activation});
}

Tensor LinearBinary(const Tensor& input, const Tensor& other, const Tensor& weight,
                    const Tensor& bias, std::string_view binary) {
  return Linear(input, weight, bias, {ParseBinary(binary), other});
}

}  // namespace aoti::shim::cpu
