#include "aoti_shim/cuda/selection.h"

#include <algorithm>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cuda/client.h"
#include "aoti_shim/cuda/fault.h"
#include "aoti_shim/cuda/rows.h"

namespace aoti::shim::cuda {
namespace {

// Runs `job` over the shape of `index` into `offsets`, which is contiguous.
void FindOffsets(OffsetJob job, const Tensor& index, const Tensor& offsets, IntSpan strides = {}) {
  const DeviceGuard guard(CommonDevice({&index, &offsets}));
  if (offsets.numel() == 0) return;
  if (index.rank() > kMaxJobRank) {
    Fail(ErrorCode::kUnsupported, "indexing on a GPU takes at most ", kMaxJobRank,
         " dimensions, not ", index.rank());
  }
  job.rank = static_cast<int32_t>(index.rank());
  std::ranges::copy(index.sizes(), job.sizes.begin());
  std::ranges::copy(strides, job.strides.begin());
  std::ranges::copy(index.strides(), job.index_strides.begin());
  job.index = index.data<int64_t>();
  job.offsets = offsets.data<int64_t>();
  guard.library().Enqueue(job);
}

// How far each selected element lies from the first of `base`, as a vector.
Tensor Locate(const Tensor& base, const Tensor& offsets) {
  Tensor places = NewBeside(base, DType::kInt64, {base.numel()});
  FindOffsets({}, offsets, places, base.strides());
  return places;
}

// The running sums of a vector of counts, and the last of them.
std::pair<Tensor, int64_t> Accumulate(const Tensor& counts) {
  const Tensor ends = Cumsum(counts, 0, DType::kInt64);
  return {ends, ends.numel() > 0 ? Item<int64_t>(Select(ends, 0, -1)) : 0};
}

}  // namespace

Tensor CheckedOffsets(const Tensor& index, int64_t lowest, int64_t size, int64_t scale) {
  Tensor offsets = NewBeside(index, DType::kInt64, index.sizes());
  const Fault fault(index.device());
  FindOffsets({.scale = scale, .lowest = lowest, .size = size, .fault = fault.get()},
              Cast(index, DType::kInt64), offsets);
  cpu::Require(!fault.IsSet(), "one of ", index, " is out of range; expected ", lowest, " to ",
               size - 1);
  return offsets;
}

Tensor AddOffsets(const Tensor& a, const Tensor& b) {
  Tensor sum = NewBeside(a, DType::kInt64, BroadcastSizes(a.sizes(), b.sizes()));
  Copy(sum, a);
  FindOffsets({.accumulate = true}, Expand(b, sum.sizes()), sum);
  return sum;
}

void ReadSelected(const Tensor& out, const Tensor& base, const Tensor& offsets) {
  const DeviceGuard guard(CommonDevice({&out, &base, &offsets}));
  if (out.numel() == 0) return;
  const Tensor places = Locate(base, offsets);
  const Tensor dense = out.is_contiguous() ? out : NewBeside(out, out.dtype(), out.sizes());
  guard.library().Enqueue(GatherJob{out.numel(), out.element_size(), places.data<int64_t>(),
                                    base.data<std::byte>(), dense.data<std::byte>()});
  Copy(out, dense);
}

void UpdateSelected(const Tensor& base, const Tensor& offsets, const Tensor& values,
                    Combine combine, bool include_self) {
  const DeviceGuard guard(CommonDevice({&base, &offsets}));
  if (combine != Combine::kReplace && !IsConvertible(base.dtype())) {
    Fail(ErrorCode::kUnsupported, "cannot combine elements of dtype ", base.dtype(), " on a GPU");
  }
  const Tensor dense = NewBeside(base, base.dtype(), base.sizes());
  Copy(dense, values);
  if (base.numel() == 0) return;
  const auto [places, order] = Sort(Locate(base, offsets), 0, /*descending=*/false);
  guard.library().Enqueue(UpdateJob{base.numel(), base.dtype(), combine, include_self,
                                    places.data<int64_t>(), order.data<int64_t>(),
                                    dense.data<std::byte>(), base.data<std::byte>()});
}

Tensor Nonzero(const Tensor& self) {
  const DeviceGuard guard(CommonDevice({&self}));
  const auto [ends, count] = Accumulate(Reshape(Cast(self, DType::kBool), {self.numel()}));
  Tensor result =
      Tensor::EmptyStrided(DType::kInt64, {count, self.rank()}, {1, count}, self.device());
  const Dims strides = DenseStrides(self.sizes());
  for (int64_t axis = 0; count > 0 && axis < self.rank(); ++axis) {
    guard.library().Enqueue(SearchJob{count, ends.data<int64_t>(), ends.numel(), strides[axis],
                                      self.size(axis), result.data<int64_t>() + axis * count});
  }
  return result;
}

Tensor RepeatInterleave(const Tensor& repeats, std::optional<int64_t> output_size) {
  const DeviceGuard guard(CommonDevice({&repeats}));
  // Within this bound their sum cannot overflow.
  const auto [ends, count] =
      Accumulate(CheckedOffsets(repeats, 0, INT64_MAX / (repeats.numel() + 1), 1));
  cpu::Require(output_size.value_or(count) == count, "output_size is ", output_size.value_or(count),
               ", but the repeats add up to ", count);
  const Tensor result = NewBeside(repeats, DType::kInt64, {count});
  if (count > 0) {
    guard.library().Enqueue(SearchJob{.count = count,
                                      .ends = ends.data<int64_t>(),
                                      .length = ends.numel(),
                                      .out = result.data<int64_t>()});
  }
  return Cast(result, repeats.dtype());
}

}  // namespace aoti::shim::cuda
