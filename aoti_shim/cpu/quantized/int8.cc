#include "aoti_shim/cpu/quantized/int8.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <type_traits>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/quantized/kernels.h"
#include "aoti_shim/cpu/quantized/operands.h"
#include "aoti_shim/cpu/quantized/panels.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

constexpr int64_t kPanelCols = 64;

// `x` is contiguous, and each row of `columns` is a contiguous column of the weight.
template <typename Sum>
void AddDots(const Tensor& sums, const Tensor& x, Matrix<const int8_t> columns) {
  const int64_t m = x.size(0);
  const int64_t k = x.size(1);
  const int64_t n = sums.size(1);
  const int64_t step = std::is_integral_v<Sum> ? kExactDepth : k;
  const auto multiply = [&](int64_t first, int64_t last) {
    std::array<float, kInt8Dots> parts{};
    for (int64_t col = first * kInt8Dots; col < last * kInt8Dots; col += kInt8Dots) {
      const int64_t count = std::min(kInt8Dots, n - col);
      for (int64_t row = 0; row < m; ++row) {
        Sum* const to = sums.data<Sum>() + row * n + col;
        for (int64_t depth = 0; depth < k; depth += step) {
          DotInt8(x.data<float>() + row * k + depth, columns.From(col, depth), count,
                  std::min(step, k - depth), parts.data());
          for (int64_t i = 0; i < count; ++i) AddPartialSum(parts[i], to[i]);
        }
      }
    }
  };
  ParallelFor(0, CeilDiv(n, kInt8Dots), ProductGrain(m * k * kInt8Dots), multiply);
}

template <typename Sum>
Tensor Multiply(const Tensor& x, const Tensor& weight) {
  Tensor sums = Zeros(kDTypeOf<Sum>, {x.size(0), weight.size(1)});
  const bool by_columns = weight.stride(0) == 1;
  const Tensor held = by_columns || weight.stride(1) == 1 ? weight : Contiguous(weight);
  const Matrix<const int8_t> matrix = {held.data<int8_t>(), held.stride(0), held.stride(1)};
  if (by_columns && x.size(0) <= kMaxDotRows) {
    AddDots<Sum>(sums, Contiguous(x), matrix.Transposed());
    return sums;
  }
  AddPanelProducts(sums, x, kPanelCols, [&](const Panel& panel, float* buffer) {
    const Matrix<const int8_t> from = matrix.From(panel.row, panel.col);
    if (by_columns) {
      WidenInt8(from.Transposed(), panel.cols, panel.rows, {buffer, panel.rows, 1});
      return Matrix<const float>{buffer, 1, panel.rows};
    }
    WidenInt8(from, panel.rows, panel.cols, {buffer, panel.cols, 1});
    return Matrix<const float>{buffer, panel.cols, 1};
  });
  return sums;
}

}  // namespace

Tensor IntegerProduct(const Tensor& x, const Tensor& weight) {
  return Multiply<int32_t>(x, weight);
}

void IntMmOut(const Tensor& out, const Tensor& self, const Tensor& mat2) {
  CheckDType(self.dtype(), kBytes);
  CheckDType(mat2.dtype(), {DType::kInt8});
  CheckDType(out.dtype(), {DType::kInt32});
  CheckMultipliable(self, mat2);
  WriteOut(out, IntegerProduct(ToFloats(self), mat2));
}

Tensor WeightInt8PackMm(const Tensor& self, const Tensor& weight, const Tensor& scales) {
  CheckDType(self.dtype(), kActivations);
  CheckDType(weight.dtype(), {DType::kInt8});
  Require(self.rank() == 2 && weight.rank() == 2 && self.size(1) == weight.size(1),
          "expected an [m, k] input and an [n, k] weight, got ", self, " and ", weight);
  const int64_t n = weight.size(0);
  Require(scales.rank() == 1 && scales.size(0) == n && scales.dtype() == self.dtype(), "expected ",
          n, " scales of the input's dtype, got ", scales);
  const Tensor sums = Multiply<float>(ToFloats(self), Transpose(weight, 0, 1));
  const Tensor factors = ToFloats(scales);
  ForEachRow(sums, [&](int64_t /*row*/, float* values) {
    const float* const factor = factors.data<float>();
#pragma omp simd
    for (int64_t j = 0; j < n; ++j) values[j] *= factor[j];
  });
  return Cast(sums, self.dtype());
}

}  // namespace aoti::shim::cpu
