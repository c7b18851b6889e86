#include "aoti_shim/cpu/index/selection.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/index/element_bytes.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cuda/selection.h"

namespace aoti::shim::cpu {
namespace {

// The operands of every loop over a selection.
enum Operand : uint8_t { kValues, kBase, kOffsets };

// Calls `body(selected, value)` along a row.
template <typename T, typename Body>
void ForEachSelected(const Row& shared_row, const Body& body) {
  const Row row = shared_row;  // A copy that stores through the elements cannot alias.
  const auto selected = [&](int64_t i) {
    return &row.At<T>(kBase, i) + row.At<int64_t>(kOffsets, i);
  };
  if (row.step[kOffsets] == 0 && row.step[kBase] == sizeof(T) && row.step[kValues] == sizeof(T)) {
    T* run = selected(0);
    T* values = &row.At<T>(kValues, 0);
#pragma omp simd
    for (int64_t i = 0; i < row.count; ++i) body(run[i], values[i]);
    return;
  }
  for (int64_t i = 0; i < row.count; ++i) body(*selected(i), row.At<T>(kValues, i));
}

// Visits the rows so that values for one element come in order. Threads share out an axis that
// no index spans, along which they cannot meet.
void ForEachRowToUpdate(const Selection& selection, const Tensor& values,
                        FunctionRef<void(const Row&)> body) {
  constexpr int64_t kBytesApart = 256;  // Keeps threads off each other's cache lines, mostly.
  const Tensor& base = selection.base;
  if (base.numel() == 0) return;
  const Tensor source = Expand(MayOverlap(base, values) ? Clone(values) : values, base.sizes());
  for (int64_t axis = 0; axis < base.rank(); ++axis) {
    if (base.stride(axis) == 0) continue;
    const int64_t grain = std::max(CeilDiv(kElementGrain, base.numel() / base.size(axis)),
                                   CeilDiv(kBytesApart, base.stride(axis) * base.element_size()));
    if (base.size(axis) < 2 * grain) continue;
    ParallelFor(0, base.size(axis), grain, [&](int64_t first, int64_t last) {
      const Tensor source_part = Narrow(source, axis, first, last - first);
      const Tensor base_part = Narrow(base, axis, first, last - first);
      const Tensor offsets_part = Narrow(selection.offsets, axis, first, last - first);
      ForEachRow({&source_part, &base_part, &offsets_part}, kInOrder, body);
    });
    return;
  }
  ForEachRow({&source, &base, &selection.offsets}, kInOrder, body);
}

template <typename T, typename Body>
void Update(const Selection& selection, const Tensor& values, const Body& body) {
  ForEachRowToUpdate(selection, values, [&](const Row& row) { ForEachSelected<T>(row, body); });
}

void Replace(const Selection& selection, const Tensor& values) {
  VisitElementBytes(values, [&]<typename T> {
    Update<T>(selection, values, [](T& element, const T& value) { element = value; });
  });
}

template <typename T>
T Identity(Combine combine) {
  using Limits = std::numeric_limits<T>;
  if (combine == Combine::kMax) return Limits::has_infinity ? -Limits::infinity() : Limits::min();
  if (combine == Combine::kMin) return Limits::has_infinity ? Limits::infinity() : Limits::max();
  return T(combine == Combine::kProduct ? 1 : 0);
}

// A mean is only summed here.
template <typename T>
void Accumulate(const Selection& selection, const Tensor& values, Combine combine) {
  using W = Wrapping<T>;
  if (combine == Combine::kSum || combine == Combine::kMean) {
    Update<W>(selection, values, [](W& element, W value) { element += value; });
  } else if (combine == Combine::kProduct) {
    Update<W>(selection, values, [](W& element, W value) { element *= value; });
  } else if constexpr (std::is_arithmetic_v<T>) {
    if (combine == Combine::kMax) {
      Update<T>(selection, values, [](T& element, T value) {
        element = std::isnan(value) ? value : std::max(element, value);
      });
    } else {
      Update<T>(selection, values, [](T& element, T value) {
        element = std::isnan(value) ? value : std::min(element, value);
      });
    }
  }
}

// Turns sums into means, which round down for integers.
template <typename T>
void DivideByCounts(const Tensor& sums, Selector select, bool include_self) {
  const Tensor counts = EmptyLike(sums, DType::kInt64);
  Fill<int64_t>(counts, include_self ? 1 : 0);
  Accumulate<int64_t>(select(counts), ScalarTensor<int64_t>(1), Combine::kSum);
  ForEachElement<T, int64_t>({&sums, &counts}, [](T& sum, int64_t count) {
    if (count <= 1) return;
    if constexpr (std::is_integral_v<T>) {
      sum = sum / count - (sum % count < 0 ? 1 : 0);
    } else {
      sum /= static_cast<decltype(std::abs(sum))>(count);
    }
  });
}

DTypeSet DTypesFor(Combine combine) {
  if (combine == Combine::kMax || combine == Combine::kMin) return kReals | kBools;
  return combine == Combine::kMean ? kNumbers : kNumbers | kBools;
}

// An index may be on the host for a tensor that is not.
Tensor Beside(const Tensor& self, const Tensor& index) {
  if (index.device().type == self.device().type) return index;
  Tensor moved =
      Tensor::Empty(index.dtype(), index.sizes(), MemoryFormat::kContiguous, self.device());
  Copy(moved, index);
  return moved;
}

}  // namespace

Tensor OffsetsAlong(const Tensor& self, int64_t axis, const Tensor& index, NegativeIndex negative) {
  Require(index.dtype() == DType::kInt64 || index.dtype() == DType::kInt32,
          "an index must be int64 or int32, got ", index);
  Dims sizes = index.sizes();
  for (int64_t i = 0; i < index.rank(); ++i) {
    if (index.stride(i) == 0 && sizes[i] > 1) sizes[i] = 1;
  }
  const Tensor distinct =
      Cast(Beside(self, index.AsStrided(sizes, index.strides(), index.offset())), DType::kInt64);
  const int64_t size = self.size(axis);
  const int64_t stride = self.stride(axis);
  const int64_t lowest = negative == NegativeIndex::kCountsFromEnd ? -size : 0;
  if (IsGpu(self.device())) return cuda::CheckedOffsets(distinct, lowest, size, stride);
  Tensor offsets = Tensor::Empty(DType::kInt64, sizes);
  ForEachElement<int64_t, int64_t>({&offsets, &distinct}, [&](int64_t& offset, int64_t position) {
    if (position < lowest || position >= size) {
      Fail(ErrorCode::kInvalidArgument, "index ", position,
           " is out of range for a dimension of size ", size, " in ", self);
    }
    offset = (position < 0 ? position + size : position) * stride;
  });
  return offsets;
}

Tensor AddOffsets(const Tensor& a, const Tensor& b) {
  if (IsGpu(a.device())) return cuda::AddOffsets(a, b);
  Tensor sum = Tensor::Empty(DType::kInt64, BroadcastSizes(a.sizes(), b.sizes()));
  const Tensor left = Expand(a, sum.sizes());
  const Tensor right = Expand(b, sum.sizes());
  ForEachElement<int64_t, int64_t, int64_t>({&sum, &left, &right},
                                            [](int64_t& z, int64_t x, int64_t y) { z = x + y; });
  return sum;
}

Tensor AtLeastVector(const Tensor& self) { return self.rank() == 0 ? Unsqueeze(self, 0) : self; }

void CheckSameDType(const Tensor& self, const Tensor& values) {
  Require(values.dtype() == self.dtype(), "the values must have the dtype of ", self, ", got ",
          values);
}

void ReadSelected(const Tensor& out, const Selection& selection) {
  if (IsGpu(out.device())) return cuda::ReadSelected(out, selection.base, selection.offsets);
  VisitElementBytes(out, [&]<typename T> {
    ForEachRow({&out, &selection.base, &selection.offsets}, kElementGrain, [](const Row& row) {
      ForEachSelected<T>(row, [](const T& element, T& value) { value = element; });
    });
  });
}

Combine ParseCombine(std::string_view reduce) {
  if (reduce == "sum" || reduce == "add") return Combine::kSum;
  if (reduce == "prod" || reduce == "multiply") return Combine::kProduct;
  if (reduce == "mean") return Combine::kMean;
  if (reduce == "amax" || reduce == "max") return Combine::kMax;
  if (reduce == "amin" || reduce == "min") return Combine::kMin;
  Fail(ErrorCode::kInvalidArgument, "reduce must be sum, prod, mean, amax or amin, got '", reduce,
       "'");
}

void UpdateSelected(const Tensor& self, Selector select, const Tensor& values, Combine combine,
                    bool include_self) {
  self.CheckWritable();
  CheckSameDType(self, values);
  if (combine != Combine::kReplace) CheckDType(self.dtype(), DTypesFor(combine));
  if (IsGpu(self.device())) {
    const Selection selection = select(self);
    return cuda::UpdateSelected(selection.base, selection.offsets, values, combine, include_self);
  }
  Require(!IsGpu(values.device()), "cannot put ", values, " from a GPU into a tensor on the CPU");
  if (combine == Combine::kReplace) {
    Replace(select(self), values);
    return;
  }
  const Tensor wide = Cast(self, ComputeType(self.dtype()));
  const Selection selection = select(wide);
  const Tensor wide_values = Cast(MayOverlap(self, values) ? Clone(values) : values, wide.dtype());
  VisitNumber(wide.dtype(), [&]<typename T> {
    if (!include_self) Replace(selection, ScalarTensor(Identity<T>(combine)));
    Accumulate<T>(selection, wide_values, combine);
    if (combine != Combine::kMean) return;
    // The sum of narrow integers wraps before it is divided.
    if (IsInteger(self.dtype())) Copy(wide, Cast(wide, self.dtype()));
    DivideByCounts<T>(wide, select, include_self);
  });
  Copy(self, wide);
}

}  // namespace aoti::shim::cpu
