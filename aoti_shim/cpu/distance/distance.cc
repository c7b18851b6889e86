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

}  // namespace

Tensor Cdist(const Tensor& x1, const Tensor& x2, double p) {
  const DType type = CheckedComputeType(x1, p);
  Require(
      x1.rank() >= 2 && x2.rank() >= 2 && x1.dtype() == x2.dtype() && x1.size(-1) == x2.size(-1),
      "expected matrices of one dtype and row length, got ", x1, " and ", x2);
  const Dims batch = BroadcastSizes(BatchSizes(x1), BatchSizes(x2));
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

}  // namespace aoti::shim::cpu
