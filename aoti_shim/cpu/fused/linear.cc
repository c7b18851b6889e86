#include "aoti_shim/cpu/fused/linear.h"

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/gemm/fused_matmul.h"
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
  Tensor other;
  Matrix<const float> operand;
  if (ops.binary != Binary::kNone) {
    other = Reshape(Expand(Cast(ops.other, DType::kFloat32), sizes), {rows, cols});
    operand = {other.data<float>(), other.stride(0), other.stride(1)};
  }
  FusedAddmmOut(output.AsStrided({rows, cols}, {cols, 1}, 0),
                bias.defined() ? Cast(bias, input.dtype()) : bias,
                Reshape(input, {rows, input.size(-1)}), Transpose(weight, 0, 1),
                [&](Matrix<float> sums, int64_t row, int64_t height, int64_t col, int64_t width) {
                  ApplyToBlock(sums, operand.From(row, col), height, width, ops.binary,
                               ops.activation);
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
