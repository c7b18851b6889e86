#include "aoti_shim/numerics/eigen_kernels.h"
#include "aoti_shim/numerics/interface.h"

namespace aoti::shim::numerics {
namespace {

class EigenLibrary final : public Library {
 public:
  const MatrixKernels<double>& real() const override { return real_; }

  const MatrixKernels<Complex>& complex() const override {
#ifdef AOTI_NUMERICS_AVX2
    return BaselineLibrary().complex();
#else
    static const EigenKernels<Complex> kernels;
    return kernels;
#endif
  }

  void Fourier(Matrix<Complex> signals, bool forward, double scale) const override {
    Transforms::OfComplex(signals, forward, scale);
  }

  void RealFourier(Matrix<double> signals, Matrix<Complex> spectra, bool forward,
                   double scale) const override {
    Transforms::OfReal(signals, spectra, forward, scale);
  }

 private:
  EigenKernels<double> real_;
};

constexpr EigenLibrary kLibrary{};

}  // namespace

#ifdef AOTI_NUMERICS_AVX2
const Library& Avx2Library() { return kLibrary; }
#else
const Library& BaselineLibrary() { return kLibrary; }
#endif

}  // namespace aoti::shim::numerics
