#include "aoti_shim/cpu/embedding/embedding_backward.h"

#include <algorithm>
#include <vector>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

// A checked, contiguous list of int64.
class Indices {
 public:
  Indices(const Tensor& given, int64_t end) {
    CheckDType(given.dtype(), {DType::kInt32, DType::kInt64});
    tensor_ = Contiguous(Cast(given, DType::kInt64));
    for (const int64_t index : IntSpan(tensor_.data<int64_t>(), tensor_.numel())) {
      Require(index >= 0 && index < end, "index ", index, " is out of range; expected 0 to ",
              end - 1);
    }
  }

  int64_t size() const { return tensor_.numel(); }
  int64_t operator[](int64_t i) const { return tensor_.data<int64_t>()[i]; }

 private:
  Tensor tensor_;
};

Tensor DenseRows(const Tensor& matrix) {
  CheckDType(matrix.dtype(), kFloats);
  Require(matrix.rank() == 2, "expected a matrix, got ", matrix);
  return Contiguous(Cast(matrix, ComputeType(matrix.dtype())));
}

// Row `source` of a gradient, times `scale`, goes to row `target` of the weight's.
struct Share {
  int64_t source;
  int64_t target;
  double scale;
};

Tensor AddShares(const Tensor& grad, const std::vector<Share>& shares, int64_t num_weights,
                 bool by_frequency) {
  const Tensor rows = DenseRows(grad);
  const int64_t width = rows.size(1);
  const Tensor result = Zeros(rows.dtype(), {num_weights, width});
  std::vector<int64_t> counts(by_frequency ? num_weights : 0);
  for (size_t i = 0; by_frequency && i < shares.size(); ++i) ++counts[shares[i].target];
  const int64_t grain = CeilDiv(kElementGrain * num_weights, std::ssize(shares) * width + 1);
  VisitDTypeIn<float, double>(rows.dtype(), [&]<typename T>() {
    ParallelFor(0, num_weights, grain, [&](int64_t first, int64_t last) {
      for (const auto [source, target, scale] : shares) {
        if (target < first || target >= last) continue;
        const auto factor =
            static_cast<T>(by_frequency ? scale / static_cast<double>(counts[target]) : scale);
        const T* const from = rows.data<T>() + source * width;
        T* const to = result.data<T>() + target * width;
#pragma omp simd
        for (int64_t j = 0; j < width; ++j) to[j] += factor * from[j];
      }
    });
  });
  return Cast(result, grad.dtype());
}

Tensor AddToWinners(const Tensor& grad, const Indices& sizes, const Tensor& max_indices,
                    int64_t num_weights) {
  Require(max_indices.sizes() == grad.sizes(), "expected an index for each element of ", grad,
          ", got ", max_indices);
  const Indices winners(max_indices, std::max<int64_t>(num_weights, 1));
  const Tensor rows = DenseRows(grad);
  const int64_t width = rows.size(1);
  const Tensor result = Zeros(rows.dtype(), {num_weights, width});
  VisitDTypeIn<float, double>(rows.dtype(), [&]<typename T>() {
    for (int64_t bag = 0; bag < rows.size(0) && num_weights > 0; ++bag) {
      for (int64_t j = 0; sizes[bag] > 0 && j < width; ++j) {
        result.data<T>()[winners[bag * width + j] * width + j] += rows.data<T>()[bag * width + j];
      }
    }
  });
  return Cast(result, grad.dtype());
}

}  // namespace

Tensor EmbeddingBackward(const Tensor& grad, const Tensor& indices, int64_t num_weights,
                         int64_t padding_idx, bool by_frequency) {
  Require(grad.rank() == indices.rank() + 1, "expected a row for each of ", indices, ", got ",
          grad);
  const Indices rows(indices, num_weights);
  std::vector<Share> shares;
  shares.reserve(rows.size());
  for (int64_t i = 0; i < rows.size(); ++i) {
    if (rows[i] != padding_idx) shares.push_back({i, rows[i], 1});
  }
  return AddShares(Reshape(grad, {rows.size(), grad.size(-1)}), shares, num_weights, by_frequency);
}

Tensor BagOfEachIndex(const Tensor& indices, const Tensor& offsets, const Tensor& offset_to_bag) {
  if (offset_to_bag.numel() > 0) return offset_to_bag;
  const Indices starts(offsets, indices.numel() + 1);
  Tensor result = Tensor::Empty(DType::kInt64, {indices.numel()});
  int64_t bag = 0;
  for (int64_t i = 0; i < result.numel(); ++i) {
    while (bag + 1 < starts.size() && starts[bag + 1] <= i) ++bag;
    result.data<int64_t>()[i] = bag;
  }
  return result;
}

Tensor EmbeddingBagBackward(const Tensor& grad, const Tensor& indices, const Tensor& offset_to_bag,
                            const Tensor& bag_sizes, const Tensor& max_indices, int64_t num_weights,
                            bool by_frequency, int64_t mode, const Tensor& per_sample_weights,
                            int64_t padding_idx) {
  const BagMode reduction = ToBagMode(mode);
  const Indices sizes(bag_sizes, INT64_MAX);
  Require(grad.rank() == 2 && (reduction == BagMode::kSum || sizes.size() >= grad.size(0)),
          "expected a row and a size for each bag, got ", grad, " and ", bag_sizes);
  if (reduction == BagMode::kMax) return AddToWinners(grad, sizes, max_indices, num_weights);

  const Indices rows(indices, num_weights);
  const Indices bags(offset_to_bag, grad.size(0) + 1);
  const Tensor scales = Contiguous(Cast(
      per_sample_weights.defined() ? per_sample_weights : Expand(ScalarTensor(1.0), {rows.size()}),
      DType::kFloat64));
  Require(bags.size() == rows.size() && scales.numel() == rows.size(),
          "expected a bag and a weight for each of ", indices);
  std::vector<Share> shares;
  shares.reserve(rows.size());
  for (int64_t i = 0; i < rows.size(); ++i) {
    if (rows[i] == padding_idx || bags[i] == grad.size(0)) continue;
    const int64_t divisor = reduction == BagMode::kMean ? std::max<int64_t>(sizes[bags[i]], 1) : 1;
    shares.push_back({bags[i], rows[i], scales.data<double>()[i] / static_cast<double>(divisor)});
  }
  return AddShares(grad, shares, num_weights, by_frequency);
}

Tensor PerSampleWeightsBackward(const Tensor& grad, const Tensor& weight, const Tensor& indices,
                                const Tensor& offsets, const Tensor& offset_to_bag, int64_t mode,
                                int64_t padding_idx) {
  Require(ToBagMode(mode) == BagMode::kSum, "per_sample_weights go only with the mode 'sum'");
  const Tensor grads = DenseRows(grad);
  const Tensor table = DenseRows(weight);
  const int64_t width = table.size(1);
  CheckGradient(grad, weight.dtype(), {grad.size(0), width});
  const Indices rows(indices, table.size(0));
  const Indices bags(BagOfEachIndex(indices, offsets, offset_to_bag), grad.size(0) + 1);
  Require(bags.size() == rows.size(), "expected a bag for each of ", indices);
  const Tensor result = Zeros(table.dtype(), {rows.size()});
  VisitDTypeIn<float, double>(table.dtype(), [&]<typename T>() {
    ParallelFor(0, rows.size(), CeilDiv(kElementGrain, width + 1),
                [&](int64_t first, int64_t last) {
                  for (int64_t i = first; i < last; ++i) {
                    if (rows[i] == padding_idx || bags[i] == grads.size(0)) continue;
                    const T* const g = grads.data<T>() + bags[i] * width;
                    const T* const w = table.data<T>() + rows[i] * width;
                    T sum = 0;
#pragma omp simd reduction(+ : sum)
                    for (int64_t j = 0; j < width; ++j) sum += g[j] * w[j];
                    result.data<T>()[i] = sum;
                  }
                });
  });
  return Cast(result, grad.dtype());
}

}  // namespace aoti::shim::cpu
