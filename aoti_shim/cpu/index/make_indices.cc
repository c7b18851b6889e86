#include "aoti_shim/cpu/index/make_indices.h"

#include <algorithm>
#include <limits>
#include <numeric>
#include <utility>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/cuda/selection.h"

namespace aoti::shim::cpu {
namespace {

enum class Triangle : uint8_t { kLower, kUpper };

Tensor TriangleIndices(Triangle triangle, int64_t rows, int64_t columns, int64_t offset,
                       std::optional<DType> dtype, std::optional<Device> device) {
  Require(rows >= 0 && columns >= 0, "a matrix cannot have ", rows, " rows and ", columns,
          " columns");
  offset = std::clamp(offset, -rows, columns);
  const auto columns_in = [&](int64_t row) -> std::pair<int64_t, int64_t> {
    if (triangle == Triangle::kLower) return {0, std::clamp<int64_t>(row + offset + 1, 0, columns)};
    return {std::clamp<int64_t>(row + offset, 0, columns), columns};
  };
  int64_t count = 0;
  for (int64_t row = 0; row < rows; ++row) count += columns_in(row).second - columns_in(row).first;

  const Tensor indices = Tensor::Empty(DType::kInt64, {2, count});
  auto* next = indices.data<int64_t>();
  for (int64_t row = 0; row < rows; ++row) {
    const auto [first, last] = columns_in(row);
    std::iota(next + count, next + count + (last - first), first);
    next = std::fill_n(next, last - first, row);
  }
  Tensor result = Tensor::Empty(dtype.value_or(DType::kInt64), indices.sizes(),
                                MemoryFormat::kContiguous, device.value_or(Device{}));
  Copy(result, indices);
  return result;
}

}  // namespace

Tensor RepeatInterleave(const Tensor& repeats, std::optional<int64_t> output_size) {
  Require(repeats.rank() == 1, "repeats must be a vector, got ", repeats);
  CheckDType(repeats.dtype(), {DType::kInt32, DType::kInt64});
  if (IsGpu(repeats.device())) return cuda::RepeatInterleave(repeats, output_size);
  const Tensor dense = Contiguous(Cast(repeats, DType::kInt64));
  const IntSpan counts(dense.data<int64_t>(), dense.numel());
  int64_t total = 0;
  for (const int64_t count : counts) {
    Require(count >= 0, "repeats must not be negative, got ", count);
    Require(count <= std::numeric_limits<int64_t>::max() - total, "the sum of repeats overflows");
    total += count;
  }
  Require(output_size.value_or(total) == total, "output_size is ", output_size.value_or(total),
          ", but the repeats add up to ", total);
  const Tensor result = Tensor::Empty(DType::kInt64, {total});
  auto* next = result.data<int64_t>();
  for (int64_t i = 0; i < repeats.numel(); ++i) next = std::fill_n(next, counts[i], i);
  return Cast(result, repeats.dtype());
}

Tensor TrilIndices(int64_t rows, int64_t columns, int64_t offset, std::optional<DType> dtype,
                   std::optional<Layout> layout, std::optional<Device> device,
                   std::optional<bool> pin_memory) {
  CheckTensorOptions(layout, pin_memory);
  return TriangleIndices(Triangle::kLower, rows, columns, offset, dtype, device);
}

Tensor TriuIndices(int64_t rows, int64_t columns, int64_t offset, std::optional<DType> dtype,
                   std::optional<Layout> layout, std::optional<Device> device,
                   std::optional<bool> pin_memory) {
  CheckTensorOptions(layout, pin_memory);
  return TriangleIndices(Triangle::kUpper, rows, columns, offset, dtype, device);
}

}  // namespace aoti::shim::cpu
