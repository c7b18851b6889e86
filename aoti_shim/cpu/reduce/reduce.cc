#include "aoti_shim/cpu/reduce/reduce.h"

#include <cmath>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/reduce/reduction.h"

namespace aoti::shim::cpu {
namespace {

// Returns `reduce(row)` for each row, which it gets as a Lane<T>.
template <typename T, typename Reduce>
Tensor ReduceRows(const Reduction& reduction, Reduce reduce) {
  const Tensor rows = Cast(reduction.rows, kDTypeOf<T>);
  Tensor result = Tensor::Empty(kDTypeOf<T>, reduction.result_sizes);
  const Tensor column = Reshape(result, {rows.size(0), 1});
  ForEachLane<T, T>(1, {&column, &rows}, [&](Lane<T> out, Lane<T> row) { out[0] = reduce(row); });
  return Cast(result, reduction.rows.dtype());
}

// Integers are unsigned so that overflow wraps.
template <typename T>
using Total = std::conditional_t<
    std::is_integral_v<T>, uint64_t,
    std::conditional_t<std::is_floating_point_v<T>, double, std::complex<double>>>;

template <typename T>
T SumOf(Lane<T> row) {
  Total<T> total = 0;
  for (int64_t i = 0; i < row.size; ++i) total += static_cast<Total<T>>(row[i]);
  return static_cast<T>(total);
}

template <typename T>
T MeanOf(Lane<T> row) {
  return SumOf(row) / static_cast<decltype(std::real(T()))>(row.size);
}

template <typename T>
T ProductOf(Lane<T> row) {
  Total<T> total = 1;
  for (int64_t i = 0; i < row.size; ++i) total *= static_cast<Total<T>>(row[i]);
  return static_cast<T>(total);
}

DType TotalType(const Tensor& self, std::optional<DType> dtype) {
  const DType type = dtype.value_or(IsIntegerOrBool(self.dtype()) ? DType::kInt64 : self.dtype());
  CheckDType(type, kBools | kNumbers);
  return type;
}

template <typename T>
T MaxOf(Lane<T> row) {
  T max = row[0];
  for (int64_t i = 1; i < row.size; ++i) {
    if (row[i] > max || std::isnan(row[i])) max = row[i];
  }
  return max;
}

}  // namespace

Tensor Sum(const Tensor& self, std::optional<IntSpan> dims, bool keepdim,
           std::optional<DType> dtype) {
  const DType type = TotalType(self, dtype);
  const Reduction reduction(Cast(self, type), dims.value_or(IntSpan()), keepdim);
  return VisitNumber(ComputeType(type),
                     [&]<typename T>() { return ReduceRows<T>(reduction, SumOf<T>); });
}

Tensor SumOut(const Tensor& self, std::optional<IntSpan> dims, bool keepdim,
              std::optional<DType> dtype, const Tensor& out) {
  const DType type = dtype.value_or(out.dtype());
  Require(type == out.dtype(), "out must have dtype ", type, ", got ", out);
  WriteOut(out, Sum(self, dims, keepdim, type));
  return out;
}

Tensor Mean(const Tensor& self, std::optional<IntSpan> dims, bool keepdim,
            std::optional<DType> dtype) {
  const DType type = dtype.value_or(self.dtype());
  CheckDType(type, kFloats | kComplexes);
  const Reduction reduction(Cast(self, type), dims.value_or(IntSpan()), keepdim);
  return VisitDTypeIn<float, double, std::complex<float>, std::complex<double>>(
      ComputeType(type), [&]<typename T>() { return ReduceRows<T>(reduction, MeanOf<T>); });
}

Tensor Prod(const Tensor& self, std::optional<IntSpan> dims, bool keepdim,
            std::optional<DType> dtype) {
  const DType type = TotalType(self, dtype);
  const Reduction reduction(Cast(self, type), dims.value_or(IntSpan()), keepdim);
  return VisitNumber(ComputeType(type),
                     [&]<typename T>() { return ReduceRows<T>(reduction, ProductOf<T>); });
}

Tensor Amax(const Tensor& self, IntSpan dims, bool keepdim) {
  CheckDType(self.dtype(), kBools | kReals);
  const Reduction reduction(self, dims, keepdim);
  Require(reduction.rows.size(1) > 0, "an empty dimension of ", self, " has no maximum");
  return VisitReal(ComputeType(self.dtype()),
                   [&]<typename T>() { return ReduceRows<T>(reduction, MaxOf<T>); });
}

Tensor All(const Tensor& self, std::optional<IntSpan> dims, bool keepdim) {
  const DType dtype = self.dtype() == DType::kUInt8 ? DType::kUInt8 : DType::kBool;
  const Tensor flags = Cast(self, DType::kBool);
  if (dims && dims->empty()) return Cast(Clone(flags), dtype);
  return Cast(Prod(flags, dims, keepdim, DType::kBool), dtype);
}

}  // namespace aoti::shim::cpu
