#include "aoti_shim/cuda/matmul.h"

#include <optional>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/checks/matmul_operands.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cuda/client.h"

namespace aoti::shim::cuda {
namespace {

constexpr cpu::DTypeSet kBlasDTypes =
    cpu::kFloats | cpu::DTypeSet{DType::kComplex64, DType::kComplex128};

// Which of a tensor's last two axes are a matrix's rows and its columns.
struct Axes {
  int64_t rows;
  int64_t columns;
};
constexpr Axes kAsIs = {-2, -1};
constexpr Axes kTransposed = {-1, -2};

// If the matrices are stored by columns that do not overlap. The stride of an axis of size 1 means
// nothing, but BLAS checks it all the same.
std::optional<BlasMatrix> ByColumns(const Tensor& tensor, Axes axes) {
  const int64_t rows = tensor.size(axes.rows);
  const int64_t leading = tensor.size(axes.columns) == 1 ? rows : tensor.stride(axes.columns);
  if ((rows != 1 && tensor.stride(axes.rows) != 1) || leading < rows) return std::nullopt;
  return BlasMatrix{tensor.data(), leading, tensor.rank() == 3 ? tensor.stride(0) : 0};
}

// Replaces `tensor` with a copy if BLAS cannot address it.
BlasMatrix AsFactor(Tensor& tensor, Axes axes) {
  if (const std::optional<BlasMatrix> matrix = ByColumns(tensor, axes)) return *matrix;
  if (std::optional<BlasMatrix> matrix = ByColumns(tensor, {axes.columns, axes.rows})) {
    matrix->transposed = true;
    return *matrix;
  }
  tensor = Clone(tensor, MemoryFormat::kContiguous);
  return AsFactor(tensor, axes);
}

// Whether it is one contiguous row, added to each of a product's.
bool IsBias(const Tensor& addend, int64_t columns) {
  if (addend.rank() == 0 || addend.size(-1) != columns) return false;
  return (columns == 1 || addend.stride(-1) == 1) &&
         (addend.rank() == 1 || addend.size(0) == 1 || addend.stride(0) == 0);
}

// `addend` is undefined if there is none. The operands are checked, and `out` is not empty.
void Multiply(Library& library, const Tensor& out, const Tensor& addend, Tensor a, Tensor b,
              double beta, double alpha) {
  // BLAS writes columns. To fill rows it computes the transpose, which is b' a'.
  const std::optional<BlasMatrix> by_rows = ByColumns(out, kTransposed);
  const std::optional<BlasMatrix> result = by_rows ? by_rows : ByColumns(out, kAsIs);
  if (!result || MayOverlap(out, a) || MayOverlap(out, b)) {
    const Tensor separate = EmptyLike(out, out.dtype(), MemoryFormat::kContiguous);
    Multiply(library, separate, addend, a, b, beta, alpha);
    Copy(out, separate);
    return;
  }
  const Axes axes = by_rows ? kTransposed : kAsIs;
  Product product = {.dtype = out.dtype(),
                     .batch = out.rank() == 3 ? out.size(0) : 1,
                     .m = out.size(axes.rows),
                     .n = out.size(axes.columns),
                     .k = a.size(-1),
                     .a = AsFactor(by_rows ? b : a, axes),
                     .b = AsFactor(by_rows ? a : b, axes),
                     .c = *result,
                     .alpha = alpha};
  if (addend.defined() && beta != 0) {
    const bool has_bias = beta == 1 && by_rows && out.rank() == 2 && !IsComplex(out.dtype()) &&
                          IsBias(addend, out.size(1)) && !MayOverlap(out, addend);
    if (has_bias && library.MultiplyWithBias(product, addend.data())) return;
    Copy(out, addend);
    product.beta = beta;
  }
  library.Multiply(product);
}

// With one zero in place of axis `inner`.
Tensor ZerosFor(const Tensor& factor, int64_t inner) {
  Dims sizes = factor.sizes();
  sizes[factor.rank() + inner] = 1;
  Tensor zeros = Tensor::Empty(factor.dtype(), sizes, MemoryFormat::kContiguous, factor.device());
  Zero(zeros);
  return zeros;
}

void CheckAndMultiply(int64_t rank, const Tensor& out, const Tensor& addend, const Tensor& a,
                      const Tensor& b, double beta, double alpha) {
  cpu::CheckProduct(rank, out, a, b, addend.defined() ? &addend : nullptr);
  cpu::CheckDType(out.dtype(), kBlasDTypes);
  const DeviceGuard guard(CommonDevice({&out, &a, &b, &addend}));
  if (out.numel() == 0) return;
  // Not every one of cuBLAS's kernels takes an empty sum, or leaves the factors unread for an alpha
  // of 0.
  if (a.size(-1) == 0 || alpha == 0) {
    Multiply(guard.library(), out, addend, ZerosFor(a, -1), ZerosFor(b, -2), beta, 1);
  } else {
    Multiply(guard.library(), out, addend, a, b, beta, alpha);
  }
}

}  // namespace

void MmOut(const Tensor& out, const Tensor& mat1, const Tensor& mat2) {
  CheckAndMultiply(2, out, {}, mat1, mat2, 0, 1);
}

void AddmmOut(const Tensor& out, const Tensor& self, const Tensor& mat1, const Tensor& mat2,
              double beta, double alpha) {
  CheckAndMultiply(2, out, self, mat1, mat2, beta, alpha);
}

void BmmOut(const Tensor& out, const Tensor& batch1, const Tensor& batch2) {
  CheckAndMultiply(3, out, {}, batch1, batch2, 0, 1);
}

void BaddbmmOut(const Tensor& out, const Tensor& self, const Tensor& batch1, const Tensor& batch2,
                double beta, double alpha) {
  CheckAndMultiply(3, out, self, batch1, batch2, beta, alpha);
}

}  // namespace aoti::shim::cuda
