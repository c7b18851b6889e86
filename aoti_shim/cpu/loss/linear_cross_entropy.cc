#include "aoti_shim/cpu/loss/linear_cross_entropy.h"

#include <algorithm>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/gemm/matmul.h"
#include "aoti_shim/cpu/index/index_select.h"
#include "aoti_shim/cpu/index/scatter.h"
#include "aoti_shim/cpu/norm/softmax.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/compare.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cpu/pointwise/unary.h"
#include "aoti_shim/cpu/product/products.h"
#include "aoti_shim/cpu/reduce/reduce.h"

namespace aoti::shim::cpu {
namespace {

Tensor Total(const Tensor& self, IntSpan dims) { return Sum(self, dims, true, std::nullopt); }

// A run of rows, whose loss is minus the sum of their log-probabilities times `amounts`.
struct Targets {
  Tensor amounts;  // [rows, classes], or [rows, 1] with `classes`.
  Tensor classes;
};

Targets WeighTargets(const Tensor& target, const Tensor& class_weights, int64_t ignore_index) {
  if (IsFloating(target.dtype()))
    return {Multiply(Cast(target, class_weights.dtype()), class_weights)};
  const Tensor is_ignored = WithNumber<Equal>(target, ignore_index);
  const Tensor zero = ScalarTensor(false);
  const Tensor classes = MaskedFill(target, is_ignored, zero);
  return {Unsqueeze(MaskedFill(IndexSelect(class_weights, 0, classes), is_ignored, zero), 1),
          Unsqueeze(classes, 1)};
}

}  // namespace

std::array<Tensor, 4> LinearCrossEntropy::Compute(std::string_view reduction,
                                                  std::array<bool, 3> wanted) const {
  CheckDType(input.dtype(), kFloats);
  Require(input.rank() == 2 && weight.rank() == 2 && input.size(1) == weight.size(1) &&
              input.dtype() == weight.dtype(),
          "cannot apply the weight ", weight, " to ", input);
  const int64_t rows = input.size(0);
  const int64_t classes = weight.size(0);
  const bool by_class = target.dtype() == DType::kInt64 && target.sizes() == IntSpan{rows};
  Require(by_class || (IsFloating(target.dtype()) && target.sizes() == IntSpan{rows, classes}),
          "expected a class or ", classes, " probabilities for each of ", rows, " rows, got ",
          target);
  Require(reduction == "none" || reduction == "mean" || reduction == "sum",
          "reduction must be none, mean or sum, got '", reduction, "'");
  Require(rows_at_once > 0, "batch_chunk_size must be positive, got ", rows_at_once);

  const DType type = ComputeType(input.dtype());
  const Tensor matrix = Widened(weight);
  const Tensor offsets = Cast(bias.value_or(ScalarTensor(0.0)), type);
  const Tensor importance =
      Expand(Cast(class_weights.value_or(ScalarTensor(1.0)), type), {classes});
  const Tensor losses = Tensor::Empty(type, {rows, 1});
  std::array<Tensor, 4> results = {Tensor(), Zeros(type, wanted[0] ? input.sizes() : IntSpan{0, 0}),
                                   Zeros(type, wanted[1] ? weight.sizes() : IntSpan{0, 0}),
                                   Zeros(type, {wanted[2] ? classes : 0})};
  double count = by_class ? 0 : static_cast<double>(rows);
  for (int64_t first = 0; first < rows; first += std::min(rows_at_once, rows)) {
    const auto part = [&](const Tensor& x) {
      return Narrow(x, 0, first, std::min(rows_at_once, rows - first));
    };
    const Tensor x = Widened(part(input));
    const Tensor logs = LogSoftmax(Addmm(offsets, x, Transpose(matrix, 0, 1), 1, 1), 1, false);
    const Targets targets = WeighTargets(part(target), importance, ignore_index);
    Copy(part(losses),
         Negate(Total(Multiply(by_class ? Gather(logs, 1, targets.classes) : logs, targets.amounts),
                      {1})));
    if (by_class) count += Item<double>(Total(targets.amounts, {}));
    if (wanted == std::array<bool, 3>{}) continue;

    Tensor slopes = Multiply(Exp(logs), Total(targets.amounts, {1}));
    if (by_class) {
      ScatterReduceOut(slopes, slopes, 1, targets.classes, Negate(targets.amounts), "sum", true);
    } else {
      slopes = Subtract(slopes, targets.amounts, 1);
    }
    if (wanted[0]) MmOut(part(results[1]), slopes, matrix);
    if (wanted[1]) AddmmOut(results[2], results[2], Transpose(slopes, 0, 1), x, 1, 1);
    if (wanted[2]) results[3] = Add(results[3], View(Total(slopes, {0}), {classes}), 1);
  }
  results[0] = reduction == "none" ? View(losses, {rows}) : View(Total(losses, {}), {});
  for (size_t i = 0; i < results.size(); ++i) {
    // The mean of nothing is NaN, and its gradients are 0.
    const bool divides = reduction == "mean" && (i == 0 || count != 0);
    results[i] = Cast(divides ? WithNumber<Divide>(results[i], count) : results[i], input.dtype());
  }
  return results;
}

}  // namespace aoti::shim::cpu
