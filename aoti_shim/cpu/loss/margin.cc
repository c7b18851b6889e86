#include "aoti_shim/cpu/loss/margin.h"

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/pointwise/activation.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cpu/pointwise/unary.h"

namespace aoti::shim::cpu {
namespace {

double ShareOfEach(int64_t reduction, int64_t count) {
  Require(reduction >= 0 && reduction <= 2, "expected the reduction 0, 1 or 2, got ", reduction);
  return reduction == 1 ? 1 / static_cast<double>(count) : 1;
}

// A loss with a row of scores for each sample, in float64.
struct Rows {
  Rows(const Tensor& grad, const Tensor& self, int64_t reduction) {
    CheckDType(self.dtype(), kFloats);
    Require(self.rank() <= 2 && (self.rank() == 0 || self.size(-1) > 0),
            "expected scores of [classes] or [batch, classes], got ", self);
    const int64_t count = self.rank() == 2 ? self.size(0) : 1;
    scores = Reshape(Cast(self, DType::kFloat64), {count, self.rank() == 0 ? 1 : self.size(-1)});
    Require(grad.numel() == (reduction == 0 ? count : 1), "the gradient ", grad,
            " does not suit the loss of ", self);
    factors = Expand(
        WithNumber<Multiply>(Reshape(Cast(grad, DType::kFloat64), {grad.numel(), 1}),
                             ShareOfEach(reduction, count) / static_cast<double>(scores.size(1))),
        {count, 1});
    result = Zeros(DType::kFloat64, scores.sizes());
  }

  Tensor scores;
  Tensor factors;  // What each term of a row's loss counts for.
  Tensor result;
};

void CheckClass(int64_t label, int64_t classes) {
  Require(label >= 0 && label < classes, "the target ", label, " is not one of ", classes,
          " classes");
}

}  // namespace

Tensor SoftMarginLossBackward(const Tensor& grad, const Tensor& self, const Tensor& target,
                              int64_t reduction) {
  CheckDType(self.dtype(), kFloats);
  const Tensor against = Negate(Widened(target));
  const Tensor slope = Sigmoid(Multiply(against, Widened(self)));
  const Tensor result = Map(kOnFloats, slope.dtype(), {&slope, &against, &grad},
                            {ShareOfEach(reduction, self.numel())},
                            [](auto s, auto t, auto g, auto share) { return s * t * g * share; });
  return Cast(result, self.dtype());
}

Tensor MultiMarginLossBackward(const Tensor& grad, const Tensor& self, const Tensor& target,
                               Number p, Number margin, const std::optional<Tensor>& weight,
                               int64_t reduction) {
  const Rows rows(grad, self, reduction);
  const int64_t classes = rows.scores.size(1);
  const bool squares = p.ToDouble() == 2;
  Require(squares || p.ToDouble() == 1, "p must be 1 or 2, got ", p.ToDouble());
  Require(target.dtype() == DType::kInt64 && target.numel() == rows.scores.size(0),
          "expected an int64 class for each row of ", self, ", got ", target);
  Require(!weight || weight->numel() == classes, "expected a weight for each of ", classes,
          " classes");
  const Tensor labels = Reshape(target, {target.numel(), 1});
  const Tensor weights = weight ? Contiguous(Cast(*weight, DType::kFloat64)) : Tensor();
  const double gap = margin.ToDouble();
  ForEachLane<double, double, double, int64_t>(
      1, {&rows.result, &rows.scores, &rows.factors, &labels},
      [&](Lane<double> out, Lane<double> x, Lane<double> factor, Lane<int64_t> label) {
        const int64_t right = label[0];
        CheckClass(right, classes);
        const double scale = factor[0] * (weights.defined() ? weights.data<double>()[right] : 1);
        double total = 0;
        for (int64_t i = 0; i < classes; ++i) {
          const double excess = gap - x[right] + x[i];
          total += out[i] = i != right && excess > 0 ? scale * (squares ? 2 * excess : 1) : 0;
        }
        out[right] = -total;
      });
  return Cast(View(rows.result, self.sizes()), self.dtype());
}

Tensor MultilabelMarginLossBackward(const Tensor& grad, const Tensor& self, const Tensor& target,
                                    int64_t reduction, const Tensor& is_target) {
  const Rows rows(grad, self, reduction);
  Require(target.dtype() == DType::kInt64 && target.numel() == self.numel() &&
              is_target.numel() == self.numel(),
          "expected an int64 target and a flag for each element of ", self, ", got ", target,
          " and ", is_target);
  const Tensor labels = Reshape(target, rows.scores.sizes());
  const Tensor flags = Reshape(Cast(is_target, DType::kBool), rows.scores.sizes());
  ForEachLane<double, double, double, int64_t, bool>(
      1, {&rows.result, &rows.scores, &rows.factors, &labels, &flags},
      [](Lane<double> out, Lane<double> x, Lane<double> factor, Lane<int64_t> label,
         Lane<bool> is_right) {
        for (int64_t k = 0; k < x.size && label[k] >= 0; ++k) {
          CheckClass(label[k], x.size);
          const double right = x[label[k]];
          double total = 0;
          for (int64_t i = 0; i < x.size; ++i) {
            const double share = !is_right[i] && 1 - right + x[i] > 0 ? factor[0] : 0;
            out[i] += share;
            total += share;
          }
          out[label[k]] -= total;
        }
      });
  return Cast(View(rows.result, self.sizes()), self.dtype());
}

}  // namespace aoti::shim::cpu
