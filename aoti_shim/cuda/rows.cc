#include "aoti_shim/cuda/rows.h"

#include <algorithm>
#include <cstddef>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cuda/client.h"

namespace aoti::shim::cuda {
namespace {

// A view with `axis` last. A scalar is one row.
Tensor AsRows(const Tensor& tensor, int64_t axis) {
  return tensor.rank() == 0 ? Unsqueeze(tensor, 0) : Transpose(tensor, axis, -1);
}

// `rows` itself if the kernels can use it, and otherwise new memory to stand in for it.
Tensor StagingFor(const Tensor& rows, DType dtype) {
  return rows.dtype() == dtype && rows.is_contiguous()
             ? rows
             : EmptyLike(rows, dtype, MemoryFormat::kContiguous);
}

// Fills `values` and `indices`, which have as many elements along `axis` as are to be kept.
void SortInto(const Tensor& self, int64_t axis, bool descending, const Tensor& values,
              const Tensor& indices) {
  cpu::CheckDType(self.dtype(), cpu::kReals | cpu::kBools | cpu::kWideUnsigned);
  const DeviceGuard guard(CommonDevice({&self}));
  if (values.numel() == 0) return;
  const Tensor input = Contiguous(AsRows(self, axis));
  const Tensor sorted = StagingFor(AsRows(values, axis), values.dtype());
  const Tensor order = StagingFor(AsRows(indices, axis), indices.dtype());
  const int64_t length = input.size(-1);
  const int64_t kept = sorted.size(-1);
  cpu::Require(length <= SortProblem::kMaxElements, "cannot sort ", length,
               " elements on a GPU; the most is ", SortProblem::kMaxElements);

  // Sorting takes 24 bytes for each element, so a great many rows take turns.
  const int64_t rows = input.numel() / length;
  const int64_t rows_at_once = std::max<int64_t>((int64_t{1} << 25) / length, 1);
  for (int64_t row = 0; row < rows; row += rows_at_once) {
    guard.library().Sort({.dtype = self.dtype(),
                          .rows = std::min(rows_at_once, rows - row),
                          .length = length,
                          .kept = kept,
                          .descending = descending,
                          .input = input.data<std::byte>() + row * length * self.element_size(),
                          .values = sorted.data<std::byte>() + row * kept * self.element_size(),
                          .indices = order.data<int64_t>() + row * kept});
  }
  Copy(AsRows(values, axis), sorted);
  Copy(AsRows(indices, axis), order);
}

// Both are real, and of one dtype.
void SumInto(const Tensor& self, int64_t axis, const Tensor& result) {
  const DeviceGuard guard(CommonDevice({&self}));
  if (result.numel() == 0) return;
  const DType dtype = cpu::ComputeType(self.dtype());
  const Tensor input = Contiguous(Cast(AsRows(self, axis), dtype));
  const Tensor sums = StagingFor(AsRows(result, axis), dtype);
  guard.library().Scan(
      {dtype, input.numel() / input.size(-1), input.size(-1), input.data(), sums.data()});
  Copy(AsRows(result, axis), sums);
}

}  // namespace

std::array<Tensor, 2> Sort(const Tensor& self, int64_t dim, bool descending) {
  const int64_t axis = WrapDim(dim, self.rank());
  std::array results = {EmptyLike(self, self.dtype()), EmptyLike(self, DType::kInt64)};
  SortInto(self, axis, descending, results[0], results[1]);
  return results;
}

std::array<Tensor, 2> TopK(const Tensor& self, int64_t k, int64_t dim, bool largest) {
  const int64_t axis = WrapDim(dim, self.rank());
  const int64_t size = AsRows(self, axis).size(-1);
  cpu::Require(k >= 0 && k <= size, "k must be in [0, ", size, "] for dimension ", axis, " of ",
               self, ", got ", k);
  Dims sizes = self.sizes();
  if (self.rank() > 0) sizes[axis] = k;
  const Tensor values =
      Tensor::Empty(self.dtype(), sizes, MemoryFormat::kContiguous, self.device());
  std::array results = {values, EmptyLike(values, DType::kInt64)};
  SortInto(self, axis, largest, results[0], results[1]);
  return results;
}

Tensor Cumsum(const Tensor& self, int64_t dim, std::optional<DType> dtype) {
  const int64_t axis = WrapDim(dim, self.rank());
  const Tensor input =
      Cast(self, dtype.value_or(cpu::IsIntegerOrBool(self.dtype()) ? DType::kInt64 : self.dtype()));
  cpu::CheckDType(input.dtype(), cpu::kNumbers);
  Tensor result = EmptyLike(input, input.dtype(), MemoryFormat::kContiguous);
  if (input.rank() == 0) {
    Copy(result, input);
  } else if (IsComplex(input.dtype())) {
    SumInto(ViewAsReal(input), axis, ViewAsReal(result));
  } else {
    SumInto(input, axis, result);
  }
  return result;
}

}  // namespace aoti::shim::cuda
