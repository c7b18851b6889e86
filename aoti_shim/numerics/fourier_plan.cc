#include "aoti_shim/numerics/fourier_plan.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <utility>

namespace aoti::shim::numerics {
inline namespace AOTI_NUMERICS_BUILD {
namespace {

// The transform of kRadix values, in place. `roots` are those of that order.
template <size_t kRadix>
[[gnu::always_inline]] inline void Butterfly(std::array<Complex, kRadix>& x,
                                             const std::array<Complex, kRadix>& roots) {
  if constexpr (kRadix == 2) {
    x = {x[0] + x[1], x[0] - x[1]};
  } else if constexpr (kRadix == 4) {
    const Complex even = x[0] + x[2];
    const Complex odd = x[1] + x[3];
    const Complex across = x[0] - x[2];
    const Complex turned(x[1].imag() - x[3].imag(), x[3].real() - x[1].real());
    x = {even + odd, across + turned, even - odd, across - turned};
  } else {
    // Frequencies k and kRadix - k share their cosines and their sines.
    const std::array<Complex, kRadix> in = x;
#pragma GCC unroll 8
    for (size_t k = 1; k <= kRadix / 2; ++k) {
      Complex cosines = in[0];
      Complex sines = 0;
#pragma GCC unroll 8
      for (size_t j = 1; j <= kRadix / 2; ++j) {
        cosines += (in[j] + in[kRadix - j]) * roots[j * k % kRadix].real();
        sines += (in[j] - in[kRadix - j]) * roots[j * k % kRadix].imag();
      }
      const Complex turned(-sines.imag(), sines.real());
      x[0] += in[k] + in[kRadix - k];
      x[k] = cosines + turned;
      x[kRadix - k] = cosines - turned;
    }
  }
}

// Splits `width` interleaved signals of `length` into kRadix times as many that are shorter.
template <size_t kRadix>
void Pass(Signals from, Signals to, int64_t length, int64_t width,
          const std::vector<Complex>& all_roots) {
  constexpr auto kParts = static_cast<int64_t>(kRadix);
  const int64_t part = length / kParts;
  const int64_t step = std::ssize(all_roots) / length;
  std::array<Complex, kRadix> roots;
  for (int64_t k = 0; k < kParts; ++k) roots[k] = all_roots[k * part * step];
  for (int64_t p = 0; p < part; ++p) {
    std::array<Complex, kRadix> twiddles;
#pragma GCC unroll 8
    for (int64_t k = 0; k < kParts; ++k) twiddles[k] = all_roots[k * p * step];
#pragma GCC ivdep
    for (int64_t i = 0; i < width; ++i) {
      std::array<Complex, kRadix> x;
#pragma GCC unroll 8
      for (int64_t k = 0; k < kParts; ++k) x[k] = from[(p + k * part) * width + i];
      Butterfly(x, roots);
#pragma GCC unroll 8
      for (int64_t k = 0; k < kParts; ++k) {
        to.Set((p * kParts + k) * width + i, k == 0 ? x[k] : Times(x[k], twiddles[k]));
      }
    }
  }
}

struct Radix {
  int64_t size;
  decltype(&Pass<2>) pass;
};
constexpr Radix kRadices[] = {{4, Pass<4>}, {2, Pass<2>}, {3, Pass<3>}, {5, Pass<5>}, {7, Pass<7>}};

int64_t PaddedLength(int64_t length) {
  int64_t rest = length;
  for (const Radix& radix : kRadices) {
    while (rest % radix.size == 0) rest /= radix.size;
  }
  return rest == 1 ? length : static_cast<int64_t>(std::bit_ceil<uint64_t>(2 * length - 1));
}

// Parts a whole number of pages apart would compete for the same lines of the cache.
constexpr int64_t kSkew = 136;

}  // namespace

std::vector<Complex> RootsOfUnity(int64_t order, int64_t count) {
  const auto exact = [order](int64_t k) -> Complex {
    if (4 * k % order == 0)
      return std::array<Complex, 4>{1.0, {0, -1}, -1.0, {0, 1}}[4 * k / order % 4];
    return std::polar(1.0,
                      -2 * std::numbers::pi * static_cast<double>(k) / static_cast<double>(order));
  };
  // Most are products of two exact ones, which cost far less than a sine.
  const auto block =
      static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(std::sqrt(count)) + 8));
  std::vector<Complex> roots(count);
  for (int64_t k = 0; k < count; ++k) {
    const int64_t within = k & (block - 1);
    roots[k] = k < block || within == 0 ? exact(k) : Times(roots[k - within], roots[within]);
  }
  return roots;
}

FourierPlan::FourierPlan(int64_t length, int64_t width)
    : length_(length),
      padded_(PaddedLength(length)),
      roots_(RootsOfUnity(padded_, padded_)),
      memory_(4 * (padded_ * width + kSkew)) {
  if (padded_ != length_) PrepareConvolution();
}

Signals FourierPlan::Buffer(int64_t index) {
  const int64_t part = std::ssize(memory_) / 4;
  return {memory_.data() + 2 * index * part, memory_.data() + (2 * index + 1) * part};
}

Signals FourierPlan::RunPasses(Signals from, Signals to, int64_t width) const {
  int64_t length = padded_;
  for (const Radix& radix : kRadices) {
    for (; length % radix.size == 0; length /= radix.size, width *= radix.size) {
      radix.pass(from, to, length, width, roots_);
      std::swap(from, to);
    }
  }
  return from;
}

// Bluestein's algorithm: since 2jk = j^2 + k^2 - (k - j)^2, the transform is a convolution with a
// chirp, and that can be padded to a power of two.
void FourierPlan::PrepareConvolution() {
  const std::vector<Complex> roots = RootsOfUnity(2 * length_, 2 * length_);
  int64_t square = 0;  // k^2, reduced by the chirp's period.
  for (int64_t k = 0; k < length_; ++k) {
    chirp_.push_back(roots[square]);
    for (const int64_t at : {k, (padded_ - k) % padded_}) input().Set(at, std::conj(chirp_[k]));
    square = (square + 2 * k + 1) % (2 * length_);
  }
  const Signals spectrum = RunPasses(Buffer(0), Buffer(1), 1);
  filter_.resize(padded_);
  for (int64_t k = 0; k < padded_; ++k) filter_[k] = spectrum[k] / static_cast<double>(padded_);
}

Signals FourierPlan::Run(int64_t width) {
  const Signals first = Buffer(0);
  if (padded_ == length_) return RunPasses(first, Buffer(1), width);
  const auto multiply = [width](Signals signals, const std::vector<Complex>& factors) {
    for (int64_t k = 0; k < std::ssize(factors); ++k) {
      for (int64_t i = k * width; i < (k + 1) * width; ++i)
        signals.Set(i, Times(signals[i], factors[k]));
    }
    return signals;
  };
  for (int64_t i = length_ * width; i < padded_ * width; ++i) first.Set(i, 0);
  const Signals spectra = multiply(RunPasses(multiply(first, chirp_), Buffer(1), width), filter_);
  const Signals spare = Buffer(spectra.real == first.real ? 1 : 0);
  return multiply(RunPasses(spectra.Exchanged(), spare, width).Exchanged(), chirp_);
}

}  // namespace AOTI_NUMERICS_BUILD
}  // namespace aoti::shim::numerics
