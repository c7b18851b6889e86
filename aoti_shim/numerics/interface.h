// What libaoti_numerics.so offers the core library: dense linear algebra and Fourier
// transforms, in double precision, on plain buffers.
//
// Every call runs on the calling thread, and any number may run at once. Callers have
// checked the shapes. Factors are stored as LAPACK stores them.
#pragma once

#include <complex>
#include <cstdint>

namespace aoti::shim::numerics {

// Raise it with every change to this file.
inline constexpr int32_t kInterfaceVersion = 2;

using Complex = std::complex<double>;

// A dense column-major matrix.
template <typename T>
struct Matrix {
  T* data = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;

  T& operator()(int64_t row, int64_t column) const { return data[row + column * rows]; }
};

// The part of a square matrix that is read. A unit triangle has ones on its diagonal.
enum class Triangle : uint8_t { kLower, kUpper, kUnitLower, kUnitUpper };

template <typename T>
class MatrixKernels {
 public:
  // Replaces `b` with inverse(a) * b.
  virtual void SolveTriangular(Matrix<T> a, Triangle triangle, Matrix<T> b) const = 0;

  // getrf. Writes min(rows, columns) pivots, which count from 1. Returns 0, or the
  // position of the first zero on the diagonal of U, also from 1.
  virtual int32_t FactorLu(Matrix<T> a, int32_t* pivots) const = 0;

  // potrf on the lower triangle. Returns 0, or the order of the first leading minor
  // that is not positive definite.
  virtual int32_t FactorCholesky(Matrix<T> a) const = 0;

  // sytf2 or hetf2 on the lower triangle. Returns 0, or the position of the first block of D that
  // is singular, from 1.
  virtual int32_t FactorLdl(Matrix<T> a, bool hermitian, int32_t* pivots) const = 0;

  // Replaces `b` with the solution, given what FactorLdl left.
  virtual void SolveLdl(Matrix<T> factors, bool hermitian, const int32_t* pivots,
                        Matrix<T> b) const = 0;

  // geqrf. Writes min(rows, columns) scales to `tau`.
  virtual void FactorQr(Matrix<T> a, T* tau) const = 0;

  // Replaces `b` with Q * b or adjoint(Q) * b, where Q is the product of the first
  // `count` reflectors that FactorQr left.
  virtual void ApplyReflectors(Matrix<T> reflectors, const T* tau, int64_t count, bool adjoint,
                               Matrix<T> b) const = 0;

  // The rest take a square matrix that is not empty, return whether they converged,
  // and compute no vectors for an output whose data is null.

  // Reads the lower triangle. The values ascend.
  virtual bool HermitianEigen(Matrix<T> a, double* values, Matrix<T> vectors) const = 0;

  // The vectors have unit length.
  virtual bool GeneralEigen(Matrix<T> a, Complex* values, Matrix<Complex> vectors) const = 0;

  // a = u * diag(values) * vh. The values descend.
  virtual bool Svd(Matrix<T> a, Matrix<T> u, double* values, Matrix<T> vh) const = 0;

 protected:
  ~MatrixKernels() = default;
};

class Library {
 public:
  virtual const MatrixKernels<double>& real() const = 0;
  virtual const MatrixKernels<Complex>& complex() const = 0;

  // Replaces each column with its discrete Fourier transform times `scale`, in
  // O(n log n) for every length n > 0. Neither direction is normalised otherwise.
  virtual void Fourier(Matrix<Complex> signals, bool forward, double scale) const = 0;

  // The same between real signals and the first n / 2 + 1 rows of their spectra. The inverse reads
  // no imaginary part that a real signal cannot have. Either may overwrite its input.
  virtual void RealFourier(Matrix<double> signals, Matrix<Complex> spectra, bool forward,
                           double scale) const = 0;

 protected:
  ~Library() = default;
};

}  // namespace aoti::shim::numerics

// The library's only symbol. Returns null unless `version` is its kInterfaceVersion.
extern "C" [[gnu::visibility("default")]] const aoti::shim::numerics::Library*
aoti_numerics_library(int32_t version);
