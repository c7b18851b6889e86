#include "aoti_shim/cpu/linalg/ldl.h"

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/linalg/failures.h"
#include "aoti_shim/cpu/linalg/matrices.h"

namespace aoti::shim::cpu {
namespace {

using matrices::AsColumnMajor;
using matrices::BatchSizes;
using matrices::ForEachMatrix;
using matrices::Matrix;
using matrices::MatrixAt;
using matrices::MatrixKernels;
using matrices::VectorAt;

void CheckPivots(const int32_t* pivots, int64_t n) {
  for (int64_t k = 0; k < n; k += pivots[k] > 0 ? 1 : 2) {
    Require(pivots[k] != 0 && pivots[k] >= -n && pivots[k] <= n &&
                (pivots[k] > 0 || (k + 1 < n && pivots[k + 1] == pivots[k])),
            "the pivot ", pivots[k], " of row ", k, " is not one that ldl_factor gives");
  }
}

}  // namespace

std::array<Tensor, 3> LdlFactorEx(const Tensor& a, bool hermitian, bool check_errors) {
  matrices::CheckSquare(a);
  const Tensor work =
      matrices::WorkingTriangle(a, a.size(-1), a.size(-1), matrices::Triangle::kLower);
  const Tensor pivots = Tensor::Empty(DType::kInt32, BatchSizes(a, {a.size(-1)}));
  const Tensor info = Tensor::Empty(DType::kInt32, BatchSizes(a));
  ForEachMatrix(work, [&]<typename T>(const MatrixKernels<T>& kernels, int64_t index) {
    info.data<int32_t>()[index] =
        kernels.FactorLdl(MatrixAt<T>(work, index), hermitian, VectorAt<int32_t>(pivots, index));
  });
  if (check_errors) CheckInvertible(info);
  return {AsColumnMajor(work, a.dtype()), pivots, info};
}

Tensor LdlSolve(const Tensor& factors, const Tensor& pivots, const Tensor& b, bool hermitian) {
  matrices::CheckSystem(factors, b, /*left=*/true);
  const int64_t n = factors.size(-1);
  Require(IsInteger(pivots.dtype()) && BatchSizes(factors, {n}) == pivots.sizes(),
          "expected an integer pivot for each row of ", factors, ", found ", pivots);
  const Tensor work = matrices::Working(matrices::ExpandBatch(factors, b));
  const Tensor x = matrices::Working(matrices::ExpandBatch(b, factors));
  const Tensor rows = Contiguous(Cast(Expand(pivots, BatchSizes(x, {n})), DType::kInt32));
  ForEachMatrix(x, [&]<typename T>(const MatrixKernels<T>& kernels, int64_t index) {
    const int32_t* const its_pivots = VectorAt<int32_t>(rows, index);
    CheckPivots(its_pivots, n);
    ParallelFor(0, x.size(-1), CeilDiv(kElementGrain, n * n + 1), [&](int64_t first, int64_t last) {
      const Matrix<T> columns = {MatrixAt<T>(x, index).data + first * n, n, last - first};
      kernels.SolveLdl(MatrixAt<T>(work, index), hermitian, its_pivots, columns);
    });
  });
  return AsColumnMajor(x, b.dtype());
}

}  // namespace aoti::shim::cpu
