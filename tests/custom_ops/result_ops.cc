#include <algorithm>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/custom_ops/matrix_ops.h"

namespace aoti::testing {
namespace {

// Sets each element of the matrix `to` to `combine(that element, the element of x)`.
template <typename Combine>
void Update(const MutableTensorView& to, const TensorView& x, const Combine& combine) {
  for (int64_t i = 0; i < x.size(0); ++i) {
    for (int64_t j = 0; j < x.size(1); ++j) {
      auto& element = to.mutable_at<float>({i, j});
      element = combine(element, x.at<float>({i, j}));
    }
  }
}

Tensor ScaleInto(Tensor to, const TensorView& x, double factor) {
  Update(to, x, [&](float, float value) { return value * static_cast<float>(factor); });
  return to;
}

void Accumulate(MutableTensorView total, TensorView x) {
  Update(total, x, [](float sum, float value) { return sum + value; });
}

void AccumulateEach(List<MutableTensorView> totals, TensorView x) {
  for (const MutableTensorView total : totals) Accumulate(total, x);
}

Tensor Exchange(Context& context, MutableTensorView kept, TensorView x) {
  Tensor old = Scale(context, kept, 1);
  Update(kept, x, [](float, float value) { return value; });
  return old;
}

std::vector<Tensor> Multiples(Context& context, TensorView x, int64_t count) {
  std::vector<Tensor> multiples(count);
  double factor = 2;
  for (Tensor& multiple : multiples) multiple = Scale(context, x, factor++);
  return multiples;
}

std::tuple<Tensor, std::optional<Tensor>, Tensor> Maybe(Context& context, TensorView x,
                                                        bool present) {
  std::optional<Tensor> middle;
  if (present) middle = Scale(context, x, 3);
  return {Scale(context, x, 2), std::move(middle), Scale(context, x, 4)};
}

// Its result is the op's own memory, not the pool's.
Tensor Positives(TensorView x) {
  const Span<float> values(x.data<float>(), x.numel());
  const auto is_positive = [](float value) { return value > 0; };
  Tensor kept = Tensor::Empty(DType::kFloat32, {std::ranges::count_if(values, is_positive)});
  std::ranges::copy_if(values, kept.mutable_data<float>(), is_positive);
  return kept;
}

}  // namespace

Tensor Scale(Context& context, TensorView x, double factor) {
  return ScaleInto(context.EmptyLike(x), x, factor);
}

Tensor ScaleByColumns(Context& context, TensorView x, double factor) {
  return ScaleInto(context.Empty(x.dtype(), x.sizes(), {1, x.size(0)}), x, factor);
}

void DefineResultOps(OpDefiner& ops) {
  ops.Def<Scale>("matrix::scale");
  ops.Def<Accumulate>("matrix::accumulate");
  ops.Def<AccumulateEach>("matrix::accumulate_each");
  ops.Def<Exchange>("matrix::exchange");
  ops.Def<Multiples>("matrix::multiples");
  ops.Def<Maybe>("matrix::maybe");
  ops.Def<Positives>("matrix::positives");
  ops.Def("matrix::negate.out_of_place",
          [](Context& context, TensorView x) { return Scale(context, x, -1); });
  ops.Def("matrix::column_major",
          [](Context& context, TensorView x) { return ScaleByColumns(context, x, 2); });
  ops.Def("matrix::pair", [](Context& context, TensorView x) {
    return std::pair(Scale(context, x, 2), Scale(context, x, 3));
  });
  ops.Def("matrix::head_tail", [](Context& context, TensorView x, int64_t count) {
    return std::tuple(Scale(context, x, -1), Multiples(context, x, count));
  });
  ops.Def("matrix::with_rank", [](Context& context, TensorView x) {
    return std::tuple(Scale(context, x, 2), static_cast<int64_t>(x.rank()));
  });
}

}  // namespace aoti::testing
