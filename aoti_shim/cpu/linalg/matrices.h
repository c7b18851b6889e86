// Batches of matrices, as the numerics library takes them.
//
// An operator makes "working" copies of its arguments: column-major, dense, and float64
// or complex128. It computes on those, and converts the results back.
#pragma once

#include <algorithm>
#include <cstdint>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/tensor.h"
#include "aoti_shim/numerics/client.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu::matrices {

using numerics::Complex;
using numerics::Matrix;
using numerics::MatrixKernels;
using numerics::Triangle;

inline constexpr DTypeSet kMatrixTypes = {DType::kFloat32, DType::kFloat64, DType::kComplex64,
                                          DType::kComplex128};

// The dtypes of the same precision as one of kMatrixTypes.
DType RealType(DType dtype);
DType ComplexType(DType dtype);

// These throw unless `a` is a batch of such matrices, of one of `accepted`.
void CheckMatrices(const Tensor& a, DTypeSet accepted = kMatrixTypes);
void CheckSquare(const Tensor& a, DTypeSet accepted = kMatrixTypes);
// Throws unless `a` is square and fits `b` in a * x = b, or in x * a = b if not `left`.
void CheckSystem(const Tensor& a, const Tensor& b, bool left);

// The batch dimensions of `a`, followed by `tail`.
Dims BatchSizes(const Tensor& a, IntSpan tail = {});

// `a`, with its batch dimensions broadcast against those of `other`.
Tensor ExpandBatch(const Tensor& a, const Tensor& other);

// What stands for an output that was not asked for.
Tensor Omitted(DType dtype);

// Uninitialised, with the last two dimensions column-major.
Tensor EmptyColumnMajor(DType dtype, IntSpan sizes);

// These convert a result, and copy it only if they must.
Tensor AsColumnMajor(const Tensor& result, DType dtype);
Tensor AsRowMajor(const Tensor& result, DType dtype);

// These always copy.
Tensor Working(const Tensor& a);
Tensor WorkingTranspose(const Tensor& a);
Tensor WorkingAdjoint(const Tensor& a);

// A working matrix with ones on its diagonal for each matrix of `a`.
Tensor WorkingIdentity(const Tensor& a, int64_t rows, int64_t columns);

// A working copy of the first rows and columns of `a`, with zeros outside the triangle.
Tensor WorkingTriangle(const Tensor& a, int64_t rows, int64_t columns, Triangle triangle);

// A view.
Tensor Diagonal(const Tensor& a);

// The rest take working tensors.

void Conjugate(const Tensor& a);

// The batch dimensions are the same.
Tensor Multiply(const Tensor& a, const Tensor& b);

// Matrix `index` of the batch, which has no data if `a` is undefined.
template <typename T>
Matrix<T> MatrixAt(const Tensor& a, int64_t index) {
  if (!a.defined()) return {};
  return {a.data<T>() + index * a.size(-2) * a.size(-1), a.size(-2), a.size(-1)};
}

// Row `index` of a contiguous tensor.
template <typename T>
T* VectorAt(const Tensor& vectors, int64_t index) {
  return vectors.data<T>() + index * vectors.size(-1);
}

// Calls `body(kernels, index)` for each matrix of `a`, on several threads. `kernels` is
// the MatrixKernels of its element type.
template <typename Body>
void ForEachMatrix(const Tensor& a, const Body& body) {
  const numerics::Library& library = numerics::LoadLibrary();
  const int64_t cost = a.size(-2) * a.size(-1) * std::min(a.size(-2), a.size(-1));
  const int64_t grain = CeilDiv(kElementGrain, std::max<int64_t>(cost, 64));
  ParallelFor(0, Product(BatchSizes(a)), grain, [&](int64_t first, int64_t last) {
    for (int64_t index = first; index < last; ++index) {
      if (IsComplex(a.dtype())) {
        body(library.complex(), index);
      } else {
        body(library.real(), index);
      }
    }
  });
}

}  // namespace aoti::shim::cpu::matrices
