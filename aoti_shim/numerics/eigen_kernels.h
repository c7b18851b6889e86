// The interface's implementation. Each family's file defines and instantiates its members.
#pragma once

#include <cstdint>

#include "aoti_shim/numerics/interface.h"

namespace aoti::shim::numerics {

template <typename T>
class EigenKernels final : public MatrixKernels<T> {
 public:
  void Multiply(Matrix<T> a, Matrix<T> b, Matrix<T> product) const override;
  void SolveTriangular(Matrix<T> a, Triangle triangle, Matrix<T> b) const override;
  int32_t FactorLu(Matrix<T> a, int32_t* pivots) const override;
  int32_t FactorCholesky(Matrix<T> a) const override;
  void FactorQr(Matrix<T> a, T* tau) const override;
  void ApplyReflectors(Matrix<T> reflectors, const T* tau, int64_t count, bool adjoint,
                       Matrix<T> b) const override;
  bool HermitianEigen(Matrix<T> a, double* values, Matrix<T> vectors) const override;
  bool GeneralEigen(Matrix<T> a, Complex* values, Matrix<Complex> vectors) const override;
  bool Svd(Matrix<T> a, Matrix<T> u, double* values, Matrix<T> vh) const override;
};

void TransformColumns(Matrix<Complex> signals, bool forward, double scale);

}  // namespace aoti::shim::numerics
