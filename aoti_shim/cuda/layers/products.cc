#include "aoti_shim/cuda/layers/products.h"

#include <cmath>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/grouped/grouped_mm.h"
#include "aoti_shim/cuda/client.h"
#include "aoti_shim/cuda/fault.h"
#include "aoti_shim/cuda/matmul.h"

namespace aoti::shim::cuda {
namespace {

// The product of two matrices of 8 bits, in 32.
Tensor MultiplyBytes(const Tensor& a, const Tensor& b) {
  cpu::Require(a.rank() == 2 && b.rank() == 2 && a.size(1) == b.size(0), "cannot multiply ", a,
               " by ", b);
  const DeviceGuard guard(CommonDevice({&a, &b}));
  const int64_t m = a.size(0);
  const int64_t n = b.size(1);
  const int64_t k = a.size(1);
  Tensor sums = NewBeside(a, SumTypeOf(a.dtype()), {m, n});
  if (sums.numel() > 0 && k > 0) {
    // Tensor cores take both factors with the shared dimension innermost.
    const Tensor rows = Contiguous(a);
    const Tensor columns = Contiguous(Transpose(b, 0, 1));
    const Product product = {.dtype = b.dtype(),
                             .m = n,
                             .n = m,
                             .k = k,
                             .a = {.data = columns.data(), .leading = k, .transposed = true},
                             .b = {rows.data(), k},
                             .c = {sums.data(), n},
                             .b_dtype = a.dtype()};
    if (guard.library().MultiplyWithBias(product, nullptr)) return sums;
  }
  // cuBLASLt has nothing for these sizes or this device. Doubles hold every product exactly.
  const Tensor wide = NewBeside(a, DType::kFloat64, {m, n});
  MmOut(wide, Cast(a, wide.dtype()), Cast(b, wide.dtype()));
  Copy(sums, wide);
  return sums;
}

// `count` floats on the device of `like`, from that many numbers or from one.
Tensor Floats(const Tensor& numbers, int64_t count, const Tensor& like) {
  Tensor floats = NewBeside(like, DType::kFloat32, {count});
  Copy(floats, Reshape(numbers, {numbers.numel()}));
  return floats;
}

Tensor NewPadded(const Tensor& like, IntSpan sizes) {
  const int64_t unit = 16 / like.element_size();
  Dims padded = sizes;
  padded.back() = CeilDiv(padded.back(), unit) * unit;
  return Tensor::EmptyStrided(like.dtype(), sizes, DenseStrides(padded), like.device());
}

}  // namespace

void IntMmOut(const Tensor& out, const Tensor& self, const Tensor& mat2) {
  cpu::CheckDType(self.dtype(), {DType::kInt8});
  cpu::CheckDType(mat2.dtype(), {DType::kInt8});
  cpu::CheckDType(out.dtype(), {DType::kInt32});
  cpu::WriteOut(out, MultiplyBytes(self, mat2));
}

Tensor ScaledMm(const Tensor& self, const Tensor& mat2, const Tensor& scale_a,
                const Tensor& scale_b, const Tensor& bias, const Tensor& scale_result,
                std::optional<DType> out_dtype) {
  constexpr cpu::DTypeSet kFloat8s = {DType::kFloat8E4M3FN, DType::kFloat8E5M2};
  cpu::CheckDType(self.dtype(), kFloat8s);
  cpu::CheckDType(mat2.dtype(), kFloat8s);
  const Tensor sums = MultiplyBytes(self, mat2);
  const int64_t m = sums.size(0);
  const int64_t n = sums.size(1);
  const bool per_tensor = scale_a.numel() == 1 && scale_b.numel() == 1;
  cpu::Require(scale_a.dtype() == DType::kFloat32 && scale_b.dtype() == DType::kFloat32 &&
                   (per_tensor || (Dims{m, 1} == scale_a.sizes() && Dims{1, n} == scale_b.sizes())),
               "expected single float32 scales, or scales of sizes [", m, ", 1] and [1, ", n,
               "], got ", scale_a, " and ", scale_b);
  cpu::Require(!bias.defined() || bias.numel() == n, "expected a bias of ", n, " elements");
  const DType dtype = out_dtype.value_or(self.dtype());
  const Tensor row_scales = Floats(scale_a, m, sums);
  const Tensor column_scales = Floats(scale_b, n, sums);
  const Tensor offsets = bias.defined() ? Floats(bias, n, sums) : Tensor();
  // PyTorch multiplies by it on a GPU, though it divides on the CPU.
  const Tensor factor =
      scale_result.defined() && kFloat8s.contains(dtype) ? Floats(scale_result, 1, sums) : Tensor();
  const auto data = [](const Tensor& x) { return x.defined() ? x.data<float>() : nullptr; };
  const DeviceGuard guard(sums.device().index);
  if (sums.numel() > 0) {
    guard.library().Enqueue(ScaleJob{m, n, data(sums), data(row_scales), data(column_scales),
                                     data(offsets), data(factor),
                                     dtype == DType::kFloat8E4M3FN ? 448 : INFINITY});
  }
  return Cast(sums, dtype);
}

void ScaledMmOut(const Tensor& out, const Tensor& self, const Tensor& mat2, const Tensor& scale_a,
                 const Tensor& scale_b, const Tensor& bias, const Tensor& scale_result,
                 std::optional<DType> out_dtype) {
  cpu::Require(out_dtype.value_or(out.dtype()) == out.dtype(), "out_dtype is not the dtype of ",
               out);
  cpu::WriteOut(out, ScaledMm(self, mat2, scale_a, scale_b, bias, scale_result, out.dtype()));
}

Tensor GroupedMm(const Tensor& a, const Tensor& b, const Tensor& ends, const Tensor& bias,
                 std::optional<DType> dtype) {
  return cpu::MultiplyGroups({NewPadded, MmOut, BmmOut}, a, b, ends, bias, dtype);
}

}  // namespace aoti::shim::cuda
