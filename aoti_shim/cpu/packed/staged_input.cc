#include "aoti_shim/cpu/packed/staged_input.h"

#include <algorithm>
#include <array>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/packed/kernels/inputs.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

// By InputForm.
constexpr std::array kDTypes = {DType::kFloat32, DType::kBFloat16, DType::kFloat16, DType::kUInt8,
                                DType::kInt16};

}  // namespace

Rows RowsOf(const Tensor& tensor) {
  if (!tensor.defined()) return {};
  return {tensor.data(), tensor.dtype(), tensor.rank() == 2 ? tensor.stride(0) : 0};
}

Tensor WithDenseRows(const Tensor& matrix) {
  const bool dense = !matrix.defined() || matrix.stride(-1) == 1 || matrix.size(-1) <= 1;
  return dense ? matrix : Contiguous(matrix);
}

void ConvertFloats(const Tensor& to, const Tensor& from) {
  const auto form =
      static_cast<InputForm>(std::ranges::find(kDTypes, to.dtype()) - kDTypes.begin());
  ParallelFor(0, to.numel(), kElementGrain, [&](int64_t first, int64_t last) {
    InputKernels::Best().stage(
        Rows{from.data(), from.dtype()}.From(0, first), 1, last - first, 0,
        {form, to.data<std::byte>() + first * to.element_size(), last - first});
  });
}

StagedInput::StagedInput(Rows from, int64_t rows, int64_t cols, int64_t padded_cols, InputForm form,
                         int32_t zero_point)
    : data_(static_cast<const std::byte*>(from.data)), zero_point_(zero_point) {
  const DType dtype = kDTypes[static_cast<size_t>(form)];
  const auto element_bytes = static_cast<int64_t>(ElementSize(dtype));
  row_bytes_ = from.stride * element_bytes;
  if (from.dtype == dtype && cols == padded_cols) return;

  row_bytes_ = padded_cols * element_bytes;
  copy_ = Storage::AllocateOnHost(rows * row_bytes_);
  data_ = copy_.data();
  if (from.dtype == DType::kInt8) zero_point_ += 128;
  if (form == InputForm::kCentredInt16) zero_point_ = 0;
  ParallelFor(0, rows, CeilDiv(kElementGrain, padded_cols + 16), [&](int64_t first, int64_t last) {
    InputKernels::Best().stage(from.From(first, 0), last - first, cols, zero_point,
                               {form, copy_.data() + first * row_bytes_, padded_cols});
  });
}

}  // namespace aoti::shim::cpu
