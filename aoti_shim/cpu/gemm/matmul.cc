#include "aoti_shim/cpu/gemm/matmul.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "aoti_shim/checks/matmul_operands.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/gemm/fused_matmul.h"
#include "aoti_shim/cpu/gemm/gemm.h"
#include "aoti_shim/cpu/packed/linear.h"
#include "aoti_shim/cpu/packed/staged_input.h"
#include "base/fail.h"

namespace aoti::shim::cpu {
namespace {

// The arguments of any of the four operators. `addend` and `visit` may be null.
struct Operands {
  const Tensor& out;
  const Tensor& a;
  const Tensor& b;
  const Tensor* addend = nullptr;
  double beta = 0;
  double alpha = 1;
  const SumsVisitor* visit = nullptr;
};

// A tensor of rank 3 or less as a batch of matrices. A dimension of size 1 has
// stride 0, which broadcasts it.
struct Stack {
  explicit Stack(const Tensor& tensor) : data(tensor.data()), element_size(tensor.element_size()) {
    const IntSpan sizes = tensor.sizes();
    const IntSpan strides = tensor.strides();
    const auto read = [&](size_t from_end, int64_t& size, int64_t& stride) {
      if (from_end > sizes.size()) return;
      size = sizes[sizes.size() - from_end];
      stride = size == 1 ? 0 : strides[sizes.size() - from_end];
    };
    read(1, cols, col_stride);
    read(2, rows, row_stride);
    read(3, count, stride);
  }

  template <typename T>
  Matrix<T> First() const {
    return {static_cast<T*>(data), row_stride, col_stride};
  }

  // Whether the ranges of memory that the two span intersect. Unlike MayOverlap,
  // this is cheap enough for a product that takes tens of nanoseconds.
  bool Overlaps(const Stack& other) const {
    const auto end_of = [](const Stack& s) {
      const int64_t last =
          (s.count - 1) * s.stride + (s.rows - 1) * s.row_stride + (s.cols - 1) * s.col_stride;
      return reinterpret_cast<uintptr_t>(s.data) + (last + 1) * s.element_size;
    };
    return reinterpret_cast<uintptr_t>(data) < end_of(other) &&
           reinterpret_cast<uintptr_t>(other.data) < end_of(*this);
  }

  bool operator==(const Stack&) const = default;

  void* data;
  int64_t element_size;
  int64_t count = 1;
  int64_t rows = 1;
  int64_t cols = 1;
  int64_t stride = 0;
  int64_t row_stride = 0;
  int64_t col_stride = 0;
};

template <typename T>
T ToScalar(double value) {
  if constexpr (std::is_integral_v<T>) {
    if (!(std::abs(value) < 0x1p63)) {
      Fail(ErrorCode::kInvalidArgument, "cannot scale an integer product by ", value);
    }
    return static_cast<T>(static_cast<int64_t>(value));
  } else {
    return static_cast<T>(static_cast<decltype(std::abs(T{}))>(value));
  }
}

// Runs `problem`, whose `a` and `b` have the dtypes of the operands.
void RunInFloat32(const GemmProblem<float>& problem, const GemmBatch& batch,
                  const Operands& operands) {
  FloatProduct product = FloatProduct::Of(problem);
  product.a.dtype = operands.a.dtype();
  product.b.dtype = operands.b.dtype();
  const auto visit = [&](int64_t row, int64_t rows, int64_t col, int64_t cols) {
    (*operands.visit)(problem.c.From(row, col), row, rows, col, cols);
  };
  const BlockVisitor visitor = visit;
  if (operands.visit != nullptr) product.epilogue.visitor = &visitor;
  Gemm(product, batch);
}

// Computes on elements of type T. Returns false, having done nothing, if the
// kernels cannot write straight to `out`.
template <typename T>
bool TryMultiplyInPlace(const Operands& operands) {
  const Stack out(operands.out);
  const Stack a(operands.a);
  const Stack b(operands.b);
  if (out.count == 0 || out.rows == 0 || out.cols == 0) return true;
  if (out.row_stride > 1 && out.col_stride > 1) return false;
  if (a.cols > 0 && (out.Overlaps(a) || out.Overlaps(b))) return false;

  GemmProblem<T> problem = {out.rows,
                            out.cols,
                            a.cols,
                            a.First<const T>(),
                            b.First<const T>(),
                            out.First<T>(),
                            {},
                            ToScalar<T>(operands.alpha),
                            ToScalar<T>(operands.beta)};
  GemmBatch batch = {out.count, a.stride, b.stride, out.stride};
  if (operands.addend != nullptr && operands.beta != 0) {
    const Stack addend(*operands.addend);
    if (out.Overlaps(addend) && out != addend) return false;
    problem.addend = addend.First<const T>();
    batch.addend_stride = addend.stride;
  }
  // A single row or column is contiguous along its dimension of size 1.
  if (out.cols == 1) problem.c.col_stride = 1;
  if (out.rows == 1 && out.col_stride > 1) problem.c.row_stride = 1;
  // As in BLAS, a zero alpha leaves the operands unread.
  if (operands.alpha == 0) problem.k = 0;
  if constexpr (std::is_same_v<T, float>) {
    RunInFloat32(problem, batch, operands);
  } else {
    Gemm(problem, batch);
  }
  return true;
}

template <typename T>
void MultiplyAs(const Operands& operands) {
  if (TryMultiplyInPlace<T>(operands)) return;
  const auto& [out, a, b, addend, beta, alpha, visit] = operands;
  const Tensor result = Tensor::Empty(out.dtype(), out.sizes());
  TryMultiplyInPlace<T>({result, a, b, addend, beta, alpha, visit});
  Copy(out, result);
}

// For bfloat16 and float16. The kernels read the larger operand, usually a weight, as it is.
void MultiplyHalves(const Operands& operands) {
  const auto& [out, a, b, addend, beta, alpha, visit] = operands;
  const bool widen_a = a.size(-2) <= b.size(-1);
  const Tensor wide = Cast(widen_a ? a : b, DType::kFloat32);
  const Tensor wide_addend = addend != nullptr ? Cast(*addend, DType::kFloat32) : Tensor();
  const Tensor result = Tensor::Empty(DType::kFloat32, out.sizes());
  MultiplyAs<float>({result, widen_a ? wide : a, widen_a ? b : wide,
                     addend != nullptr ? &wide_addend : nullptr, beta, alpha, visit});
  Copy(out, result);
}

// Computes in `wide`, whose elements are read as T, and rounds once at the end.
template <typename T>
void MultiplyWidened(const Operands& operands, DType wide) {
  // `b` is usually a weight, so it is widened a slice at a time.
  constexpr int64_t kSliceElements = int64_t{256} * 1024;
  constexpr int64_t kMinSliceCols = 128;
  const auto& [out, a, b, addend, beta, alpha, visit] = operands;
  const Tensor wide_a = Cast(a, wide);
  const Tensor result = Tensor::Empty(wide, out.sizes());
  if (addend != nullptr) Copy(result, *addend);
  const int64_t n = out.size(-1);
  const int64_t step = std::max(kMinSliceCols, kSliceElements / std::max<int64_t>(a.size(-1), 1));
  for (int64_t col = 0; col < n; col += step) {
    const int64_t cols = std::min(step, n - col);
    const Tensor slice = Narrow(result, -1, col, cols);
    MultiplyAs<T>({slice, wide_a, Cast(Narrow(b, -1, col, cols), wide),
                   addend != nullptr ? &slice : nullptr, beta, alpha});
  }
  Copy(out, result);
}

void MultiplyPacked(const Operands& operands, const Tensor& weight) {
  const auto& [out, a, b, addend, beta, alpha, visit] = operands;
  const bool adds = addend != nullptr && beta != 0;
  const bool in_place = out.is_contiguous() && !MayOverlap(out, a) && !MayOverlap(out, b) &&
                        !(adds && MayOverlap(out, *addend));
  const Tensor result = in_place ? out : Tensor::Empty(out.dtype(), out.sizes());
  const Tensor other = adds ? WithDenseRows(Expand(*addend, out.sizes())) : Tensor();
  FloatLinear(a, weight,
              {.out = RowsOf(result),
               .scale = static_cast<float>(alpha),
               .binary = adds ? Binary::kAdd : Binary::kNone,
               .other = RowsOf(other),
               .other_scale = static_cast<float>(beta)});
  if (!in_place) Copy(out, result);
}

void MultiplyUnpacked(const Operands& operands) {
  switch (operands.a.dtype()) {
    case DType::kFloat32:
      return MultiplyAs<float>(operands);
    case DType::kFloat64:
      return MultiplyAs<double>(operands);
    case DType::kComplex64:
      return MultiplyAs<std::complex<float>>(operands);
    case DType::kComplex128:
      return MultiplyAs<std::complex<double>>(operands);
    case DType::kBFloat16:
    case DType::kFloat16:
      return MultiplyHalves(operands);
    case DType::kFloat8E4M3FN:
    case DType::kFloat8E4M3FNUZ:
    case DType::kFloat8E5M2:
    case DType::kFloat8E5M2FNUZ:
      return MultiplyWidened<float>(operands, DType::kFloat32);
    // Unsigned arithmetic gives the same bits, and wraps as PyTorch's does.
    case DType::kInt64:
      return MultiplyAs<uint64_t>(operands);
    case DType::kInt32:
    case DType::kInt16:
    case DType::kInt8:
    case DType::kUInt8:
      return MultiplyWidened<uint64_t>(operands, DType::kInt64);
    default:
      Fail(ErrorCode::kUnsupported, "cannot multiply matrices of dtype ", operands.a.dtype());
  }
}

void Multiply(const Operands& operands, int64_t rank) {
  const auto& [out, a, b, addend, beta, alpha, visit] = operands;
  CheckProduct(rank, out, a, b, addend);
  if (b.storage().nbytes() < kLeastPackedWeight) return MultiplyUnpacked(operands);
  if (rank == 2 && alpha != 0 && visit == nullptr) {
    const Tensor weight = Transpose(b, 0, 1);
    if (SuitsFloatLinear(a.size(0), weight)) return MultiplyPacked(operands, weight);
  }
  MultiplyUnpacked({out, a, KeptReadable(b), addend, beta, alpha, visit});
}

}  // namespace

void MmOut(const Tensor& out, const Tensor& mat1, const Tensor& mat2) {
  Multiply({out, mat1, mat2}, 2);
}

void AddmmOut(const Tensor& out, const Tensor& self, const Tensor& mat1, const Tensor& mat2,
              double beta, double alpha) {
  Multiply({out, mat1, mat2, &self, beta, alpha}, 2);
}

void FusedAddmmOut(const Tensor& out, const Tensor& self, const Tensor& mat1, const Tensor& mat2,
                   SumsVisitor visit) {
  Multiply({out, mat1, mat2, self.defined() ? &self : nullptr, 1, 1, &visit}, 2);
}

void BmmOut(const Tensor& out, const Tensor& batch1, const Tensor& batch2) {
  Multiply({out, batch1, batch2}, 3);
}

void BaddbmmOut(const Tensor& out, const Tensor& self, const Tensor& batch1, const Tensor& batch2,
                double beta, double alpha) {
  Multiply({out, batch1, batch2, &self, beta, alpha}, 3);
}

}  // namespace aoti::shim::cpu
