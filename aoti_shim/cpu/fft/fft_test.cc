#include "aoti_shim/cpu/fft/fft.h"

#include <gtest/gtest.h>

#include <complex>
#include <cstdint>
#include <numbers>

#include "aoti_shim/core/test_tensors.h"

namespace aoti::shim::cpu {
namespace {

// A quadratic algorithm would take 10^10 steps.
TEST(FftTest, TransformsAnImpulseOfALargePrimeLength) {
  constexpr int64_t kLength = 100003;
  const Tensor impulse = Zeros(DType::kFloat64, {kLength});
  impulse.data<double>()[1] = 1;
  const Tensor spectrum = FftRealToComplex(impulse, {-1}, 0, /*onesided=*/false);
  for (int64_t k = 0; k < kLength; ++k) {
    const auto expected = std::polar(1.0, -2 * std::numbers::pi * static_cast<double>(k) / kLength);
    ASSERT_LT(std::abs(spectrum.data<std::complex<double>>()[k] - expected), 1e-12) << k;
  }
}

TEST(FftTest, RefusesBadArguments) {
  const Tensor signal = Iota({2, 4});
  EXPECT_THROW(FftRealToComplex(signal, {2}, 0, true), Error);
  EXPECT_THROW(FftRealToComplex(signal, {1, -1}, 0, true), Error);
  EXPECT_THROW(FftRealToComplex(signal, {1}, 3, true), Error);
  EXPECT_THROW(FftRealToComplex(Iota({2, 0}), {1}, 0, true), Error);
  EXPECT_THROW(FftComplexToComplex(signal, {1}, 0, true), Error);
  EXPECT_THROW(FftComplexToReal(Cast(signal, DType::kComplex64), {1}, 0, 8), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
