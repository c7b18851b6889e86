#include "aoti_shim/cpu/sort/search.h"

#include <algorithm>
#include <cstdint>
#include <limits>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/checks/promotion.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/sort/sort.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

constexpr int64_t kSearchGrain = kElementGrain / 16;

// The comparisons are negated so that NaN goes to the end.
template <typename T>
int64_t InsertionPoint(const T* first, int64_t size, T value, bool right) {
  return std::partition_point(first, first + size,
                              [&](T x) { return right ? !(x > value) : !(x >= value); }) -
         first;
}

// Rounds to `dtype`, and returns that contiguous and in its compute type.
Tensor Prepare(const Tensor& tensor, DType dtype) {
  CheckDType(dtype, kReals);
  return Contiguous(Cast(Cast(tensor, dtype), ComputeType(dtype)));
}

template <typename T>
Tensor Reorder(const Tensor& sequence, const Tensor& sorter) {
  Require(sorter.dtype() == DType::kInt64 && sorter.sizes() == sequence.sizes(),
          "sorter must be int64 with sizes ", sequence.sizes(), ", got ", sorter);
  Tensor sorted = Tensor::Empty(sequence.dtype(), sequence.sizes());
  const auto reorder = [](Lane<T> out, Lane<T> in, Lane<int64_t> order) {
    for (int64_t i = 0; i < in.size; ++i) {
      Require(order[i] >= 0 && order[i] < in.size, "sorter index ", order[i],
              " is out of range for size ", in.size);
      out[i] = in[order[i]];
    }
  };
  ForEachLane<T, T, int64_t>(sequence.rank() - 1, {&sorted, &sequence, &sorter}, reorder);
  return sorted;
}

}  // namespace

Tensor SearchSorted(const Tensor& sequence, const Tensor& values, bool out_int32, bool right,
                    std::optional<std::string_view> side, const Tensor& sorter) {
  if (side) {
    Require(side == "left" || side == "right", "side must be 'left' or 'right', got '", *side, "'");
    Require(!right || side == "right", "side='left' contradicts right=True");
    right = side == "right";
  }
  Require(sequence.rank() > 0, "the sorted sequence must not be a scalar");
  const bool batched = sequence.rank() > 1;
  Require(!batched || (values.rank() == sequence.rank() &&
                       std::equal(values.sizes().begin(), values.sizes().end() - 1,
                                  sequence.sizes().begin())),
          "the sorted sequence ", sequence, " and the values ", values,
          " may differ only in their last size");
  const int64_t size = sequence.size(-1);
  Require(!out_int32 || size < std::numeric_limits<int32_t>::max(), "int32 cannot index ",
          sequence);

  const DType dtype = ResultType({&sequence, &values});
  const Tensor needles = Prepare(values, dtype);
  Tensor rows = Prepare(sequence, dtype);
  const Tensor result = Tensor::Empty(DType::kInt64, values.sizes());
  VisitReal(rows.dtype(), [&]<typename T>() {
    if (sorter.defined()) rows = Reorder<T>(rows, sorter);
    const int64_t per_row = batched ? values.size(-1) : values.numel();
    ParallelFor(0, values.numel(), kSearchGrain, [&](int64_t begin, int64_t end) {
      for (int64_t i = begin; i < end; ++i) {
        const T* row = rows.data<T>() + (batched ? i / per_row * size : 0);
        result.data<int64_t>()[i] = InsertionPoint(row, size, needles.data<T>()[i], right);
      }
    });
  });
  return Cast(result, out_int32 ? DType::kInt32 : DType::kInt64);
}

Tensor Bucketize(const Tensor& self, const Tensor& boundaries, bool out_int32, bool right) {
  Require(boundaries.rank() == 1, "boundaries must be a vector, got ", boundaries);
  return SearchSorted(boundaries, self, out_int32, right, std::nullopt, {});
}

Tensor IsIn(const Tensor& elements, const Tensor& candidates, bool /*assume_unique*/, bool invert) {
  const DType dtype = ResultType({&elements, &candidates});
  const Tensor needles = Prepare(elements, dtype);
  const int64_t size = candidates.numel();
  const Tensor sorted = Sort(Reshape(Prepare(candidates, dtype), {size}), 0, false)[0];
  Tensor result = Tensor::Empty(DType::kBool, elements.sizes());
  VisitReal(sorted.dtype(), [&]<typename T>() {
    const T* first = sorted.data<T>();
    const auto search = [&](bool& found, T value) {
      const T* next = std::lower_bound(first, first + size, value);
      found = (next != first + size && *next == value) != invert;
    };
    ForEachElement<bool, T>({&result, &needles}, search, kSearchGrain);
  });
  return result;
}

}  // namespace aoti::shim::cpu
