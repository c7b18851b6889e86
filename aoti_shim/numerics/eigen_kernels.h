// The interface's implementation. Each family's file defines and instantiates its members.
//
// Their build for AVX2 has real matrices alone, and a namespace of its own for Eigen.
#pragma once

#include <cstdint>

#include "aoti_shim/numerics/build_namespace.h"
#include "aoti_shim/numerics/interface.h"

namespace aoti::shim::numerics {

const Library& BaselineLibrary();
const Library& Avx2Library();

inline namespace AOTI_NUMERICS_BUILD {

template <typename T>
class EigenKernels final : public MatrixKernels<T> {
 public:
  void SolveTriangular(Matrix<T> a, Triangle triangle, Matrix<T> b) const override;
  int32_t FactorLu(Matrix<T> a, int32_t* pivots) const override;
  int32_t FactorCholesky(Matrix<T> a) const override;
  int32_t FactorLdl(Matrix<T> a, bool hermitian, int32_t* pivots) const override;
  void SolveLdl(Matrix<T> factors, bool hermitian, const int32_t* pivots,
                Matrix<T> b) const override;
  void FactorQr(Matrix<T> a, T* tau) const override;
  void ApplyReflectors(Matrix<T> reflectors, const T* tau, int64_t count, bool adjoint,
                       Matrix<T> b) const override;
  bool HermitianEigen(Matrix<T> a, double* values, Matrix<T> vectors) const override;
  bool GeneralEigen(Matrix<T> a, Complex* values, Matrix<Complex> vectors) const override;
  bool Svd(Matrix<T> a, Matrix<T> u, double* values, Matrix<T> vh) const override;
};

struct Transforms {
  static void OfComplex(Matrix<Complex> signals, bool forward, double scale);
  static void OfReal(Matrix<double> signals, Matrix<Complex> spectra, bool forward, double scale);
};

}  // namespace AOTI_NUMERICS_BUILD

}  // namespace aoti::shim::numerics
