#include "aoti_shim/cpu/product/products.h"

#include <cmath>
#include <cstdint>
#include <numbers>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/gemm/matmul.h"

namespace aoti::shim::cpu {
namespace {

void CheckRanks(const Tensor& a, int64_t a_rank, const Tensor& b, int64_t b_rank) {
  Require(a.rank() == a_rank && b.rank() == b_rank, "expected tensors of rank ", a_rank, " and ",
          b_rank, ", got ", a, " and ", b);
}

Tensor EmptyProduct(const Tensor& a, const Tensor& b, int64_t rank) {
  CheckRanks(a, rank, b, rank);
  Dims sizes = a.sizes();
  sizes.back() = b.size(-1);
  return Tensor::Empty(a.dtype(), sizes);
}

}  // namespace

Tensor Mm(const Tensor& self, const Tensor& mat2) {
  Tensor result = EmptyProduct(self, mat2, 2);
  MmOut(result, self, mat2);
  return result;
}

Tensor Bmm(const Tensor& self, const Tensor& mat2) {
  Tensor result = EmptyProduct(self, mat2, 3);
  BmmOut(result, self, mat2);
  return result;
}

Tensor Mv(const Tensor& self, const Tensor& vec) {
  CheckRanks(self, 2, vec, 1);
  return Squeeze(Mm(self, Unsqueeze(vec, 1)), 1);
}

Tensor Dot(const Tensor& self, const Tensor& other) {
  CheckRanks(self, 1, other, 1);
  return Squeeze(Mv(Unsqueeze(self, 0), other), 0);
}

Tensor Addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, double beta,
             double alpha) {
  Tensor result = EmptyProduct(mat1, mat2, 2);
  AddmmOut(result, self, mat1, mat2, beta, alpha);
  return result;
}

Tensor Addmv(const Tensor& self, const Tensor& mat, const Tensor& vec, double beta, double alpha) {
  CheckRanks(mat, 2, vec, 1);
  return Squeeze(Addmm(Unsqueeze(self, -1), mat, Unsqueeze(vec, 1), beta, alpha), 1);
}

Tensor Baddbmm(const Tensor& self, const Tensor& batch1, const Tensor& batch2, double beta,
               double alpha) {
  Tensor result = EmptyProduct(batch1, batch2, 3);
  BaddbmmOut(result, self, batch1, batch2, beta, alpha);
  return result;
}

Tensor Addbmm(const Tensor& self, const Tensor& batch1, const Tensor& batch2, double beta,
              double alpha) {
  CheckRanks(batch1, 3, batch2, 3);
  Require(batch1.size(0) == batch2.size(0) && batch1.size(2) == batch2.size(1), "cannot multiply ",
          batch1, " by ", batch2, ": expected sizes [b, m, k] and [b, k, n]");
  // The batch joins the inner dimension of one product.
  return Addmm(self, Flatten(Transpose(batch1, 0, 1), 1, 2), Flatten(batch2, 0, 1), beta, alpha);
}

Tensor AddmmActivation(const Tensor& self, const Tensor& mat1, const Tensor& mat2, double beta,
                       double alpha, bool use_gelu) {
  CheckDType(mat1.dtype(), use_gelu ? kFloats : kReals);
  const Tensor result = Cast(Addmm(self, mat1, mat2, beta, alpha), ComputeType(mat1.dtype()));
  if (use_gelu) {
    VisitDTypeIn<float, double>(result.dtype(), [&]<typename T>() {
      ForEachElement<T>({&result},
                        [](T& x) { x = x / 2 * (1 + std::erf(x / std::numbers::sqrt2_v<T>)); });
    });
  } else {
    VisitReal(result.dtype(),
              [&]<typename T>() { ForEachElement<T>({&result}, [](T& x) { x = x < 0 ? 0 : x; }); });
  }
  return Cast(result, mat1.dtype());
}

}  // namespace aoti::shim::cpu
