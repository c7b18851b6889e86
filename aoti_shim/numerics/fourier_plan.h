// Forward Fourier transforms of one length, by Stockham's algorithm. Eigen's are scalar code, and
// several times slower.
#pragma once

#include <cstdint>
#include <vector>

#include "aoti_shim/numerics/build_namespace.h"
#include "aoti_shim/numerics/interface.h"

namespace aoti::shim::numerics {
inline namespace AOTI_NUMERICS_BUILD {

// Complex numbers whose two parts lie apart, as vector code wants them.
struct Signals {
  Complex operator[](int64_t i) const { return {real[i], imaginary[i]}; }
  void Set(int64_t i, Complex value) const {
    real[i] = value.real();
    imaginary[i] = value.imag();
  }
  Signals Exchanged() const { return {imaginary, real}; }

  double* real;
  double* imaginary;
};

// x * y, without std::complex's search for infinities.
inline Complex Times(Complex x, Complex y) {
  return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
}

// exp(-2 pi i k / order), for each k below `count`.
std::vector<Complex> RootsOfUnity(int64_t order, int64_t count);

class FourierPlan {
 public:
  // For up to `width` signals at a time.
  FourierPlan(int64_t length, int64_t width);

  // Where Run takes them. Sample k of signal i is at k * width + i, for the width of that run.
  Signals input() { return Buffer(0); }

  // The spectra are laid out in the same way, and last until the input is next written.
  Signals Run(int64_t width);

 private:
  Signals Buffer(int64_t index);
  // Transforms `padded_` samples, and returns whichever buffer then holds them.
  Signals RunPasses(Signals from, Signals to, int64_t width) const;
  void PrepareConvolution();

  int64_t length_;
  int64_t padded_;  // Larger than the length if that has a large prime factor.
  std::vector<Complex> roots_;
  std::vector<Complex> chirp_;
  std::vector<Complex> filter_;
  std::vector<double> memory_;
};

}  // namespace AOTI_NUMERICS_BUILD
}  // namespace aoti::shim::numerics
