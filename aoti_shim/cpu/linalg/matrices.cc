#include "aoti_shim/cpu/linalg/matrices.h"

#include <complex>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/gemm/matmul.h"

namespace aoti::shim::cpu::matrices {
namespace {

DType WorkingType(DType dtype) { return IsComplex(dtype) ? DType::kComplex128 : DType::kFloat64; }

Dims ColumnMajorStrides(IntSpan sizes) {
  Dims strides = DenseStrides(sizes);
  if (const size_t rank = sizes.size(); rank >= 2) {
    strides[rank - 2] = 1;
    strides[rank - 1] = std::max<int64_t>(sizes[rank - 2], 1);
  }
  return strides;
}

Tensor CopyStrided(const Tensor& source, DType dtype, IntSpan strides) {
  Tensor result = Tensor::EmptyStrided(dtype, source.sizes(), strides);
  Copy(result, source);
  return result;
}

Tensor Convert(const Tensor& result, DType dtype, const Dims& strides) {
  if (result.dtype() == dtype && strides == result.strides()) return result;
  return CopyStrided(result, dtype, strides);
}

}  // namespace

DType RealType(DType dtype) {
  if (!IsComplex(dtype)) return dtype;
  return dtype == DType::kComplex64 ? DType::kFloat32 : DType::kFloat64;
}

DType ComplexType(DType dtype) {
  return RealType(dtype) == DType::kFloat32 ? DType::kComplex64 : DType::kComplex128;
}

void CheckMatrices(const Tensor& a, DTypeSet accepted) {
  CheckDType(a.dtype(), accepted);
  Require(a.rank() >= 2, "expected a matrix or a batch of them, found ", a);
}

void CheckSquare(const Tensor& a, DTypeSet accepted) {
  CheckMatrices(a, accepted);
  Require(a.size(-2) == a.size(-1), "expected square matrices, found ", a);
}

void CheckSystem(const Tensor& a, const Tensor& b, bool left) {
  CheckSquare(a);
  CheckMatrices(b, {a.dtype()});
  Require(b.size(left ? -2 : -1) == a.size(-1), "expected a right-hand side with ", a.size(-1),
          left ? " rows" : " columns", " for the matrix ", a, ", found ", b);
}

Dims BatchSizes(const Tensor& a, IntSpan tail) {
  Dims sizes = a.sizes();
  sizes.resize(sizes.size() - 2);
  for (const int64_t size : tail) sizes.push_back(size);
  return sizes;
}

Tensor ExpandBatch(const Tensor& a, const Tensor& other) {
  Dims sizes = BroadcastSizes(BatchSizes(a), BatchSizes(other));
  sizes.push_back(a.size(-2));
  sizes.push_back(a.size(-1));
  return Expand(a, sizes);
}

Tensor Omitted(DType dtype) { return Tensor::Empty(dtype, Dims{0}); }

Tensor EmptyColumnMajor(DType dtype, IntSpan sizes) {
  return Tensor::EmptyStrided(dtype, sizes, ColumnMajorStrides(sizes));
}

Tensor AsColumnMajor(const Tensor& result, DType dtype) {
  return Convert(result, dtype, ColumnMajorStrides(result.sizes()));
}

Tensor AsRowMajor(const Tensor& result, DType dtype) {
  return Convert(result, dtype, DenseStrides(result.sizes()));
}

Tensor Working(const Tensor& a) {
  return CopyStrided(a, WorkingType(a.dtype()), ColumnMajorStrides(a.sizes()));
}

Tensor WorkingTranspose(const Tensor& a) { return Working(Transpose(a, -2, -1)); }

Tensor WorkingAdjoint(const Tensor& a) {
  Tensor result = WorkingTranspose(a);
  Conjugate(result);
  return result;
}

Tensor WorkingIdentity(const Tensor& a, int64_t rows, int64_t columns) {
  Tensor result = EmptyColumnMajor(WorkingType(a.dtype()), BatchSizes(a, {rows, columns}));
  Zero(result);
  Fill(Diagonal(result), 1.0);
  return result;
}

Tensor WorkingTriangle(const Tensor& a, int64_t rows, int64_t columns, Triangle triangle) {
  Tensor result = Working(Narrow(Narrow(a, -2, 0, rows), -1, 0, columns));
  const bool upper = triangle == Triangle::kUpper || triangle == Triangle::kUnitUpper;
  ForEachMatrix(result, [&]<typename T>(const MatrixKernels<T>&, int64_t index) {
    const Matrix<T> matrix = MatrixAt<T>(result, index);
    for (int64_t column = 0; column < columns; ++column) {
      const int64_t last = upper ? rows : std::min(column, rows);
      for (int64_t row = upper ? column + 1 : 0; row < last; ++row) matrix(row, column) = 0;
    }
  });
  if (triangle == Triangle::kUnitLower || triangle == Triangle::kUnitUpper) {
    Fill(Diagonal(result), 1.0);
  }
  return result;
}

Tensor Diagonal(const Tensor& a) {
  Dims strides = a.strides();
  strides.resize(strides.size() - 1);
  strides.back() += a.stride(-1);
  return a.AsStrided(BatchSizes(a, {std::min(a.size(-2), a.size(-1))}), strides, a.offset());
}

void Conjugate(const Tensor& a) {
  if (!IsComplex(a.dtype())) return;
  auto* const values = a.data<Complex>();
  std::transform(values, values + a.numel(), values, [](Complex z) { return std::conj(z); });
}

Tensor Multiply(const Tensor& a, const Tensor& b) {
  Tensor product = EmptyColumnMajor(a.dtype(), BatchSizes(a, {a.size(-2), b.size(-1)}));
  const auto batch = [count = Product(BatchSizes(a))](const Tensor& x) {
    return View(x, {count, x.size(-2), x.size(-1)});
  };
  BmmOut(batch(product), batch(a), batch(b));
  return product;
}

}  // namespace aoti::shim::cpu::matrices
