#include "aoti_shim/cpu/embedding/embedding.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/index/advanced_index.h"
#include "aoti_shim/cpu/index/index_select.h"
#include "aoti_shim/cpu/sort/unique.h"

namespace aoti::shim::cpu {
namespace {

double Norm(std::span<const double> row, double order) {
  if (std::isinf(order)) {
    const auto magnitude = [](double x) { return std::abs(x); };
    return std::abs(order > 0 ? std::ranges::max(row, {}, magnitude)
                              : std::ranges::min(row, {}, magnitude));
  }
  if (order == 0) {
    return static_cast<double>(std::ranges::count_if(row, [](double x) { return x != 0; }));
  }
  double sum = 0;
  for (const double x : row)
    sum += order == 2 ? x * x : order == 1 ? std::abs(x) : std::pow(std::abs(x), order);
  return std::pow(sum, 1 / order);
}

}  // namespace

Tensor Embedding(const Tensor& weight, const Tensor& indices) {
  Require(weight.rank() == 2, "the weight must be a matrix, got ", weight);
  Dims sizes = indices.sizes();
  sizes.push_back(weight.size(1));
  return Reshape(IndexSelect(weight, 0, Reshape(indices, {indices.numel()})), sizes);
}

Tensor EmbeddingRenormInPlace(const Tensor& self, const Tensor& indices, double max_norm,
                              double norm_type) {
  constexpr double kEpsilon = 1e-7;
  Require(self.rank() == 2, "the weight must be a matrix, got ", self);
  CheckDType(self.dtype(), kFloats);
  CheckDType(indices.dtype(), {DType::kInt32, DType::kInt64});
  // All rows are read before any is written, so one that is named from both ends is scaled once.
  const Tensor distinct = Unique(indices, true, false, false)[0];
  const Tensor rows = Contiguous(Cast(Index(self, {distinct}), DType::kFloat64));
  const int64_t width = self.size(1);
  for (int64_t start = 0; start < rows.numel(); start += width) {
    const std::span<double> row(rows.data<double>() + start, width);
    const double norm = Norm(row, norm_type);
    if (norm > max_norm) {
      for (double& x : row) x *= max_norm / (norm + kEpsilon);
    }
  }
  IndexPutOut(self, self, {distinct}, Cast(rows, self.dtype()), false);
  return self;
}

}  // namespace aoti::shim::cpu
