#include <algorithm>
#include <bit>
#include <complex>
#include <cstdint>
#include <numbers>
#include <unsupported/Eigen/FFT>
#include <vector>

#include "aoti_shim/numerics/eigen_kernels.h"

namespace aoti::shim::numerics {
namespace {

using Fft = Eigen::FFT<double>;

// Eigen spends p operations an element on a prime factor p of the length.
bool HasLargeFactor(int64_t length) {
  constexpr int64_t kLargestDirectFactor = 31;
  for (int64_t factor = 2; factor <= kLargestDirectFactor; ++factor) {
    while (length % factor == 0) length /= factor;
  }
  return length > 1;
}

void TransformDirectly(Matrix<Complex> signals, bool forward, double scale) {
  Fft fft({}, Fft::Unscaled);
  std::vector<Complex> spectrum(signals.rows);
  for (int64_t column = 0; column < signals.columns; ++column) {
    Complex* const signal = &signals(0, column);
    if (signals.rows == 1) {  // Eigen does not take this length.
      spectrum[0] = signal[0];
    } else if (forward) {
      fft.fwd(spectrum.data(), signal, signals.rows);
    } else {
      fft.inv(spectrum.data(), signal, signals.rows);
    }
    std::ranges::transform(spectrum, signal, [&](Complex value) { return value * scale; });
  }
}

// Bluestein's algorithm: since 2jk = j^2 + k^2 - (k - j)^2, the transform is a convolution
// with a chirp, and that can be padded to a power of two.
void TransformByConvolution(Matrix<Complex> signals, bool forward, double scale) {
  const int64_t length = signals.rows;
  const auto padded = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(2 * length - 1)));
  const double step = (forward ? -1 : 1) * std::numbers::pi / static_cast<double>(length);
  Fft fft({}, Fft::Unscaled);
  std::vector<Complex> chirp(length);
  std::vector<Complex> samples(padded);
  int64_t square = 0;  // k^2, reduced by the chirp's period to keep the angle exact.
  for (int64_t k = 0; k < length; ++k) {
    chirp[k] = std::polar(1.0, step * static_cast<double>(square));
    samples[k] = samples[(padded - k) % padded] = std::conj(chirp[k]);
    square = (square + 2 * k + 1) % (2 * length);
  }
  std::vector<Complex> filter(padded);
  fft.fwd(filter.data(), samples.data(), padded);
  for (Complex& value : filter) value *= scale / static_cast<double>(padded);

  std::vector<Complex> spectrum(padded);
  for (int64_t column = 0; column < signals.columns; ++column) {
    for (int64_t k = 0; k < length; ++k) samples[k] = signals(k, column) * chirp[k];
    std::fill(samples.begin() + length, samples.end(), Complex{});
    fft.fwd(spectrum.data(), samples.data(), padded);
    for (int64_t k = 0; k < padded; ++k) spectrum[k] *= filter[k];
    fft.inv(samples.data(), spectrum.data(), padded);
    for (int64_t k = 0; k < length; ++k) signals(k, column) = samples[k] * chirp[k];
  }
}

}  // namespace

void TransformColumns(Matrix<Complex> signals, bool forward, double scale) {
  if (HasLargeFactor(signals.rows)) {
    TransformByConvolution(signals, forward, scale);
  } else {
    TransformDirectly(signals, forward, scale);
  }
}

}  // namespace aoti::shim::numerics
