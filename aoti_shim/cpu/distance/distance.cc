#include "aoti_shim/cpu/distance/distance.h"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

template <typename T, typename Term>
T SumOfDifferences(const T* a, const T* b, int64_t size, const Term& term) {
  T sum = 0;
#pragma omp simd reduction(+ : sum)
  for (int64_t i = 0; i < size; ++i) sum += term(std::abs(a[i] - b[i]));
  return sum;
}

template <typename T>
T Distance(const T* a, const T* b, int64_t size, T p) {
  if (p == 2) return std::sqrt(SumOfDifferences(a, b, size, [](T x) { return x * x; }));
  if (p == 1) return SumOfDifferences(a, b, size, [](T x) { return x; });
  if (p == 0) return SumOfDifferences(a, b, size, [](T x) { return x > 0 ? T{1} : x; });
  if (std::isinf(p)) {
    T largest = 0;
    for (int64_t i = 0; i < size; ++i) largest = std::max(largest, std::abs(a[i] - b[i]));
    return largest;
  }
  return std::pow(SumOfDifferences(a, b, size, [p](T x) { return std::pow(x, p); }), 1 / p);
}

DType CheckedComputeType(const Tensor& rows, double p) {
  CheckDType(rows.dtype(), kFloats);
  Require(p >= 0, "expected a p of at least 0, got ", p);
  return ComputeType(rows.dtype());
}

IntSpan BatchSizes(const Tensor& matrices) {
  return {matrices.sizes().data(), matrices.sizes().size() - 2};
}

Dims WithMatrix(Dims batch, int64_t rows, int64_t cols) {
  batch.push_back(rows);
  batch.push_back(cols);
  return batch;
}

// Adds to `sums` the gradient by `a` of its `distance` from `b`, times `grad`.
template <typename T>
void AddDistanceGradient(T* sums, const T* a, const T* b, int64_t size, T p, T grad, T distance) {
  if (p == 0 || distance == 0) return;
  const auto add = [&](T factor, const auto& slope) {
#pragma omp simd
    for (int64_t i = 0; i < size; ++i) sums[i] += factor * slope(a[i] - b[i]);
  };
  const auto sign = [](T x) { return (x > 0 ? T{1} : T{0}) - (x < 0 ? T{1} : T{0}); };
  if (p == 2) return add(grad / distance, [](T x) { return x; });
  if (p == 1) return add(grad, sign);
  if (std::isinf(p))
    return add(grad, [&](T x) { return std::abs(x) == distance ? sign(x) : T{0}; });
  add(grad, [&](T x) { return x == 0 ? x : sign(x) * std::pow(std::abs(x) / distance, p - 1); });
}

Dims CheckedBatch(const Tensor& x1, const Tensor& x2) {
  Require(
      x1.rank() >= 2 && x2.rank() >= 2 && x1.dtype() == x2.dtype() && x1.size(-1) == x2.size(-1),
      "expected matrices of one dtype and row length, got ", x1, " and ", x2);
  return BroadcastSizes(BatchSizes(x1), BatchSizes(x2));
}

}  // namespace

Tensor Cdist(const Tensor& x1, const Tensor& x2, double p) {
  const DType type = CheckedComputeType(x1, p);
  const Dims batch = CheckedBatch(x1, x2);
  const int64_t m = x1.size(-2);
  const int64_t n = x2.size(-2);
  const int64_t k = x1.size(-1);
  const Tensor a = Contiguous(Expand(Cast(x1, type), WithMatrix(batch, m, k)));
  const Tensor b = Contiguous(Expand(Cast(x2, type), WithMatrix(batch, n, k)));
  const Tensor result = Tensor::Empty(type, WithMatrix(batch, m, n));
  VisitDTypeIn<float, double>(type, [&]<typename T>() {
    ParallelFor(0, result.numel(), CeilDiv(kElementGrain, k + 1), [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end;) {
        const int64_t row = i / n;
        const T* const from = a.data<T>() + row * k;
        const T* to = b.data<T>() + (row / m * n + i % n) * k;
        for (; i < std::min(end, (row + 1) * n); ++i, to += k) {
          result.data<T>()[i] = Distance(from, to, k, static_cast<T>(p));
        }
      }
    });
  });
  return Cast(result, x1.dtype());
}

Tensor Pdist(const Tensor& self, double p) {
  const DType type = CheckedComputeType(self, p);
  Require(self.rank() == 2, "expected a matrix, got ", self);
  const int64_t n = self.size(0);
  const int64_t k = self.size(1);
  const Tensor rows = Contiguous(Cast(self, type));
  const Tensor result = Tensor::Empty(type, {n * (n - 1) / 2});
  VisitDTypeIn<float, double>(type, [&]<typename T>() {
    ParallelFor(0, result.numel(), CeilDiv(kElementGrain, k + 1), [&](int64_t begin, int64_t end) {
      int64_t from = 0;
      int64_t to = begin + 1;
      for (int64_t i = begin; i < end; ++i, ++to) {
        // Past the last row, carry on with the pairs of the next `from`.
        for (; to >= n; ++from) to -= n - from - 2;
        result.data<T>()[i] =
            Distance(rows.data<T>() + from * k, rows.data<T>() + to * k, k, static_cast<T>(p));
      }
    });
  });
  return Cast(result, self.dtype());
}

Tensor CdistBackward(const Tensor& grad, const Tensor& x1, const Tensor& x2, double p,
                     const Tensor& distances) {
  const DType type = CheckedComputeType(x1, p);
  const Dims batch = CheckedBatch(x1, x2);
  const int64_t m = x1.size(-2);
  const int64_t n = x2.size(-2);
  const int64_t k = x1.size(-1);
  CheckGradient(grad, x1.dtype(), WithMatrix(batch, m, n));
  CheckGradient(distances, x1.dtype(), grad.sizes());
  if (grad.numel() == 0 || k == 0) {  // PyTorch does not broadcast such a result.
    Tensor zeros = EmptyLike(x1, x1.dtype());
    Zero(zeros);
    return zeros;
  }
  const Tensor a = Contiguous(Expand(Cast(x1, type), WithMatrix(batch, m, k)));
  const Tensor b = Contiguous(Expand(Cast(x2, type), WithMatrix(batch, n, k)));
  const Tensor grads = Contiguous(Cast(grad, type));
  const Tensor lengths = Contiguous(Cast(distances, type));
  const Tensor result = Zeros(type, a.sizes());
  VisitDTypeIn<float, double>(type, [&]<typename T>() {
    ParallelFor(
        0, Product(batch) * m, CeilDiv(kElementGrain, n * k + 1), [&](int64_t begin, int64_t end) {
          for (int64_t row = begin; row < end; ++row) {
            for (int64_t j = 0; j < n; ++j) {
              AddDistanceGradient(result.data<T>() + row * k, a.data<T>() + row * k,
                                  b.data<T>() + (row / m * n + j) * k, k, static_cast<T>(p),
                                  grads.data<T>()[row * n + j], lengths.data<T>()[row * n + j]);
            }
          }
        });
  });
  return Cast(result, x1.dtype());
}

Tensor PdistBackward(const Tensor& grad, const Tensor& self, double p, const Tensor& distances) {
  const DType type = CheckedComputeType(self, p);
  Require(self.rank() == 2, "expected a matrix, got ", self);
  const int64_t n = self.size(0);
  const int64_t k = self.size(1);
  CheckGradient(grad, self.dtype(), {n * (n - 1) / 2});
  CheckGradient(distances, self.dtype(), grad.sizes());
  const Tensor rows = Contiguous(Cast(self, type));
  const Tensor grads = Contiguous(Cast(grad, type));
  const Tensor lengths = Contiguous(Cast(distances, type));
  const Tensor result = Zeros(type, self.sizes());
  VisitDTypeIn<float, double>(type, [&]<typename T>() {
    ParallelFor(0, n, CeilDiv(kElementGrain, n * k + 1), [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        for (int64_t other = 0; other < n; ++other) {
          if (other == row) continue;
          const int64_t first = std::min(row, other);
          const int64_t pair = first * (2 * n - first - 1) / 2 + std::abs(row - other) - 1;
          AddDistanceGradient(result.data<T>() + row * k, rows.data<T>() + row * k,
                              rows.data<T>() + other * k, k, static_cast<T>(p),
                              grads.data<T>()[pair], lengths.data<T>()[pair]);
        }
      }
    });
  });
  return Cast(result, self.dtype());
}

}  // namespace aoti::shim::cpu
