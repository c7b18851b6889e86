#include "aoti_shim/cpu/linalg/qr.h"

#include <algorithm>
#include <cstdint>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/cpu/linalg/matrices.h"

namespace aoti::shim::cpu {
namespace {

using matrices::AsColumnMajor;
using matrices::AsRowMajor;
using matrices::BatchSizes;
using matrices::CheckMatrices;
using matrices::ForEachMatrix;
using matrices::MatrixAt;
using matrices::MatrixKernels;
using matrices::Omitted;
using matrices::Triangle;
using matrices::VectorAt;
using matrices::Working;
using matrices::WorkingAdjoint;
using matrices::WorkingIdentity;
using matrices::WorkingTriangle;

void CheckReflectors(const Tensor& reflectors, const Tensor& tau) {
  CheckMatrices(reflectors);
  CheckDType(tau.dtype(), {reflectors.dtype()});
  const int64_t most = std::min(reflectors.size(-2), reflectors.size(-1));
  Require(tau.rank() >= 1 && tau.size(-1) <= most &&
              BatchSizes(reflectors, {tau.size(-1)}) == tau.sizes(),
          "expected at most ", most, " values of tau for each matrix of ", reflectors, ", found ",
          tau);
}

// Multiplies the working tensor `b` from the left, in place.
void Reflect(const Tensor& reflectors, const Tensor& tau, bool adjoint, const Tensor& b) {
  const Tensor vectors = AsColumnMajor(reflectors, b.dtype());
  const Tensor scales = AsRowMajor(tau, b.dtype());
  ForEachMatrix(b, [&]<typename T>(const MatrixKernels<T>& kernels, int64_t index) {
    kernels.ApplyReflectors(MatrixAt<T>(vectors, index), VectorAt<T>(scales, index),
                            scales.size(-1), adjoint, MatrixAt<T>(b, index));
  });
}

// Geqrf in the working dtype.
std::array<Tensor, 2> Factor(const Tensor& a) {
  CheckMatrices(a);
  const Tensor work = Working(a);
  const Tensor tau = Tensor::Empty(work.dtype(), BatchSizes(a, {std::min(a.size(-2), a.size(-1))}));
  ForEachMatrix(work, [&]<typename T>(const MatrixKernels<T>& kernels, int64_t index) {
    kernels.FactorQr(MatrixAt<T>(work, index), VectorAt<T>(tau, index));
  });
  return {work, tau};
}

Tensor FormQ(const Tensor& reflectors, const Tensor& tau, int64_t columns, DType dtype) {
  const Tensor q = WorkingIdentity(reflectors, reflectors.size(-2), columns);
  Reflect(reflectors, tau, /*adjoint=*/false, q);
  return AsColumnMajor(q, dtype);
}

}  // namespace

std::array<Tensor, 2> Geqrf(const Tensor& a) {
  const auto [reflectors, tau] = Factor(a);
  return {AsColumnMajor(reflectors, a.dtype()), AsRowMajor(tau, a.dtype())};
}

Tensor Ormqr(const Tensor& reflectors, const Tensor& tau, const Tensor& other, bool left,
             bool transpose) {
  CheckReflectors(reflectors, tau);
  CheckMatrices(other, {reflectors.dtype()});
  Require(BatchSizes(other) == BatchSizes(reflectors) &&
              other.size(left ? -2 : -1) == reflectors.size(-2),
          "expected matrices with ", reflectors.size(-2), left ? " rows" : " columns",
          " and the batch dimensions of ", reflectors, ", found ", other);
  // other * Q is the adjoint of adjoint(Q) * adjoint(other).
  const Tensor product = left ? Working(other) : WorkingAdjoint(other);
  Reflect(reflectors, tau, transpose == left, product);
  return AsColumnMajor(left ? product : WorkingAdjoint(product), other.dtype());
}

Tensor HouseholderProduct(const Tensor& reflectors, const Tensor& tau) {
  CheckReflectors(reflectors, tau);
  Require(reflectors.size(-2) >= reflectors.size(-1),
          "expected at least as many rows as columns, found ", reflectors);
  return FormQ(reflectors, tau, reflectors.size(-1), reflectors.dtype());
}

std::array<Tensor, 2> Qr(const Tensor& a, std::string_view mode) {
  Require(mode == "reduced" || mode == "complete" || mode == "r",
          "expected the mode reduced, complete or r, found ", mode);
  const auto [reflectors, tau] = Factor(a);
  const int64_t inner = mode == "complete" ? a.size(-2) : tau.size(-1);
  return {
      mode == "r" ? Omitted(a.dtype()) : FormQ(reflectors, tau, inner, a.dtype()),
      AsColumnMajor(WorkingTriangle(reflectors, inner, a.size(-1), Triangle::kUpper), a.dtype())};
}

}  // namespace aoti::shim::cpu
