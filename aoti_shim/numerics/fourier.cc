#include <algorithm>
#include <complex>
#include <cstdint>
#include <vector>

#include "aoti_shim/numerics/eigen_kernels.h"
#include "aoti_shim/numerics/fourier_plan.h"

namespace aoti::shim::numerics {
namespace {

// Transforms `count` signals of `length`. `read(k, signal)` gives their samples, and
// `write(signal, spectrum)` takes a function from a frequency to its value.
template <typename Read, typename Write>
void TransformEach(int64_t length, int64_t count, bool forward, const Read& read,
                   const Write& write) {
  // Several short signals side by side fill the vectors from the first pass on.
  constexpr int64_t kShort = 1 << 13;
  const int64_t most = std::min<int64_t>(count, length <= kShort ? 4 : 1);
  FourierPlan plan(length, most);
  for (int64_t first = 0; first < count; first += most) {
    const int64_t width = std::min(most, count - first);
    // Exchanging the two parts before and after a transform reverses its direction.
    const Signals in = forward ? plan.input() : plan.input().Exchanged();
    for (int64_t k = 0; k < length; ++k) {
      for (int64_t i = 0; i < width; ++i) in.Set(k * width + i, read(k, first + i));
    }
    const Signals out = forward ? plan.Run(width) : plan.Run(width).Exchanged();
    for (int64_t i = 0; i < width; ++i) {
      write(first + i, [&](int64_t k) { return out[k * width + i]; });
    }
  }
}

// A real signal of even length is a complex one of half that. This gives frequency k of either from
// frequencies k and half - k of the other.
Complex Untangle(Complex value, Complex mirrored, Complex root) {
  return value + std::conj(mirrored) + Times(root, value - std::conj(mirrored));
}

void ForwardEven(Matrix<double> signals, Matrix<Complex> spectra, double scale) {
  const int64_t half = signals.rows / 2;
  const std::vector<Complex> roots = RootsOfUnity(signals.rows, half + 1);
  TransformEach(
      half, signals.columns, true,
      [&](int64_t k, int64_t i) { return Complex(signals(2 * k, i), signals(2 * k + 1, i)); },
      [&](int64_t i, const auto& at) {
        for (int64_t k = 0; k <= half; ++k) {
          const Complex root(roots[k].imag(), -roots[k].real());
          spectra(k, i) =
              Untangle(at(k == half ? 0 : k), at(k == 0 ? 0 : half - k), root) * (scale / 2);
        }
      });
}

void InverseEven(Matrix<double> signals, Matrix<Complex> spectra, double scale) {
  const int64_t half = signals.rows / 2;
  const std::vector<Complex> roots = RootsOfUnity(signals.rows, half);
  TransformEach(
      half, signals.columns, false,
      [&](int64_t k, int64_t i) {
        return Untangle(spectra(k, i), spectra(half - k, i), {roots[k].imag(), roots[k].real()});
      },
      [&](int64_t i, const auto& at) {
        for (int64_t k = 0; k < half; ++k) {
          signals(2 * k, i) = at(k).real() * scale;
          signals(2 * k + 1, i) = at(k).imag() * scale;
        }
      });
}

void TransformOdd(Matrix<double> signals, Matrix<Complex> spectra, bool forward, double scale) {
  const int64_t length = signals.rows;
  TransformEach(
      length, signals.columns, forward,
      [&](int64_t k, int64_t i) -> Complex {
        if (forward) return signals(k, i);
        return k <= length / 2 ? spectra(k, i) : std::conj(spectra(length - k, i));
      },
      [&](int64_t i, const auto& at) {
        for (int64_t k = 0; forward && k <= length / 2; ++k) spectra(k, i) = at(k) * scale;
        for (int64_t k = 0; !forward && k < length; ++k) signals(k, i) = at(k).real() * scale;
      });
}

// Rounding must not give the real frequencies an imaginary part, whose sign would flip a phase.
void ClearImaginaryEnds(Matrix<Complex> spectra, int64_t length) {
  for (int64_t column = 0; column < spectra.columns; ++column) {
    spectra(0, column).imag(0);
    if (length % 2 == 0) spectra(length / 2, column).imag(0);
  }
}

}  // namespace

void Transforms::OfComplex(Matrix<Complex> signals, bool forward, double scale) {
  TransformEach(signals.rows, signals.columns, forward, signals, [&](int64_t i, const auto& at) {
    for (int64_t k = 0; k < signals.rows; ++k) signals(k, i) = at(k) * scale;
  });
}

void Transforms::OfReal(Matrix<double> signals, Matrix<Complex> spectra, bool forward,
                        double scale) {
  if (!forward) ClearImaginaryEnds(spectra, signals.rows);
  if (signals.rows % 2 != 0) {
    TransformOdd(signals, spectra, forward, scale);
  } else {
    (forward ? ForwardEven : InverseEven)(signals, spectra, scale);
  }
  if (forward) ClearImaginaryEnds(spectra, signals.rows);
}

}  // namespace aoti::shim::numerics
