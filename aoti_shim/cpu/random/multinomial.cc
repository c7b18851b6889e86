#include "aoti_shim/cpu/random/multinomial.h"

#include <algorithm>
#include <cmath>
#include <mutex>
#include <numeric>
#include <span>
#include <vector>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/random/generator.h"
#include "aoti_shim/cpu/random/random.h"

namespace aoti::shim::cpu {
namespace {

template <typename T>
void CheckRow(std::span<const T> row) {
  bool any = false;
  for (const T weight : row) {
    Require(weight >= 0 && std::isfinite(weight),
            "expected probabilities that are finite and at least 0, got ", double{weight});
    any |= weight > 0;
  }
  Require(any, "expected probabilities that are not all 0");
}

// Each category finishes after an exponential time at its own rate, and the first ones win.
// `scores` arrive as times at rate 1.
template <typename T>
void Race(std::span<const T> row, std::span<T> scores, std::span<int64_t> out) {
  for (size_t i = 0; i < row.size(); ++i) scores[i] = row[i] > 0 ? row[i] / scores[i] : -1;
  if (out.size() == 1) {
    out[0] = std::ranges::max_element(scores) - scores.begin();
    return;
  }
  std::vector<int64_t> order(row.size());
  std::iota(order.begin(), order.end(), 0);
  std::partial_sort_copy(
      order.begin(), order.end(), out.begin(), out.end(),
      [&](int64_t a, int64_t b) { return scores[a] != scores[b] ? scores[a] > scores[b] : a < b; });
}

template <typename T>
void DrawWithReplacement(std::span<const T> row, std::span<T> sums, std::span<int64_t> out) {
  std::partial_sum(row.begin(), row.end(), sums.begin());
  const T total = sums.back();
  Require(std::isfinite(total), "expected probabilities with a finite sum");
  for (T& sum : sums) sum /= total;
  // A draw of exactly 0 must not find a category that is impossible.
  const auto first = std::ranges::upper_bound(sums, T{0});
  Generator& generator = Generator::Current();
  const std::scoped_lock lock(generator.mutex());
  for (int64_t& index : out) {
    index = std::lower_bound(first, sums.end() - 1, generator.Uniform<double>()) - sums.begin();
  }
}

}  // namespace

void CheckMultinomial(const Tensor& weights, int64_t count, bool replacement) {
  constexpr int64_t kMaxCategories = int64_t{1} << 24;
  CheckDType(weights.dtype(), kFloats);
  Require(weights.rank() == 1 || weights.rank() == 2, "expected 1 or 2 dimensions, got ", weights);
  const int64_t categories = weights.size(-1);
  Require(count > 0, "expected num_samples > 0, got ", count);
  Require(categories > 0 && categories <= kMaxCategories, "expected from 1 to ", kMaxCategories,
          " categories, got ", categories);
  Require(replacement || count <= categories, "cannot draw ", count, " of ", categories,
          " categories without replacement");
}

Tensor Multinomial(const Tensor& weights, int64_t count, bool replacement) {
  CheckMultinomial(weights, count, replacement);
  const int64_t categories = weights.size(-1);
  const int64_t rows = weights.rank() == 2 ? weights.size(0) : 1;
  const Tensor out = weights.rank() == 2 ? Tensor::Empty(DType::kInt64, {rows, count})
                                         : Tensor::Empty(DType::kInt64, {count});
  VisitDTypeIn<float, double>(ComputeType(weights.dtype()), [&]<typename T>() {
    const Tensor given = Contiguous(Cast(weights, kDTypeOf<T>));
    const bool races = !replacement || count == 1;
    const Tensor work = races ? Contiguous(FillExponential(EmptyLike(weights, kDTypeOf<T>), 1))
                              : EmptyLike(given, kDTypeOf<T>);
    for (int64_t r = 0; r < rows; ++r) {
      const std::span<const T> row(given.data<T>() + r * categories, categories);
      CheckRow(row);
      (races ? Race<T> : DrawWithReplacement<T>)(row, {work.data<T>() + r * categories, row.size()},
                                                 std::span(out.data<int64_t>() + r * count, count));
    }
  });
  return out;
}

}  // namespace aoti::shim::cpu
