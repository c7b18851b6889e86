// The entry point of libaoti_numerics.so.

#include "aoti_shim/numerics/eigen_kernels.h"
#include "aoti_shim/numerics/interface.h"

namespace aoti::shim::numerics {
namespace {

class EigenLibrary final : public Library {
 public:
  const MatrixKernels<double>& real() const override { return real_; }
  const MatrixKernels<Complex>& complex() const override { return complex_; }

  void Fourier(Matrix<Complex> signals, bool forward, double scale) const override {
    TransformColumns(signals, forward, scale);
  }

 private:
  EigenKernels<double> real_;
  EigenKernels<Complex> complex_;
};

}  // namespace
}  // namespace aoti::shim::numerics

const aoti::shim::numerics::Library* aoti_numerics_library(int32_t version) {
  static const aoti::shim::numerics::EigenLibrary library;
  return version == aoti::shim::numerics::kInterfaceVersion ? &library : nullptr;
}
