#include "aoti_shim/cpu/linalg/failures.h"

#include <cstdint>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/linalg/matrices.h"
#include "base/fail.h"

namespace aoti::shim::cpu {
namespace {

using matrices::BatchSizes;
using matrices::ForEachMatrix;
using matrices::Matrix;
using matrices::MatrixAt;
using matrices::MatrixKernels;

constexpr std::string_view kSingular = "is singular: its factor is zero at diagonal element ";
constexpr std::string_view kIndefinite =
    "is not positive definite: that fails at the leading minor of order ";

void CheckInfo(const Tensor& info, std::string_view prefix, std::string_view problem) {
  CheckDType(info.dtype(), {DType::kInt32});
  const Tensor codes = Contiguous(info);
  for (int64_t index = 0; index < codes.numel(); ++index) {
    const int32_t code = codes.data<int32_t>()[index];
    if (code == 0) continue;
    Fail(ErrorCode::kInvalidArgument, prefix,
         info.rank() == 0 ? "the matrix " : Concat("matrix ", index, " of the batch "), problem,
         code);
  }
}

}  // namespace

void CheckInvertible(const Tensor& info) { CheckInfo(info, "", kSingular); }

void CheckPositiveDefinite(const Tensor& info) { CheckInfo(info, "", kIndefinite); }

void CheckLinalgErrors(const Tensor& info, std::string_view api_name, bool /*is_matrix*/) {
  const bool cholesky = api_name.find("cholesky") != std::string_view::npos;
  CheckInfo(info, Concat(api_name, ": "), cholesky ? kIndefinite : kSingular);
}

void CheckDiagonal(const Tensor& triangle) {
  const Tensor info = Zeros(DType::kInt32, BatchSizes(triangle));
  ForEachMatrix(triangle, [&]<typename T>(const MatrixKernels<T>&, int64_t index) {
    const Matrix<T> matrix = MatrixAt<T>(triangle, index);
    for (int64_t k = matrix.rows - 1; k >= 0; --k) {
      if (matrix(k, k) == T{0}) info.data<int32_t>()[index] = static_cast<int32_t>(k + 1);
    }
  });
  CheckInvertible(info);
}

}  // namespace aoti::shim::cpu
