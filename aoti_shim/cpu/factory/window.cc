#include "aoti_shim/cpu/factory/window.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <numbers>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/factory/factory.h"

namespace aoti::shim::cpu {

Tensor HannWindow(int64_t length, std::optional<DType> dtype, std::optional<Layout> layout,
                  std::optional<Device> device, std::optional<bool> pin_memory) {
  Tensor result = Empty({length}, dtype, layout, device, pin_memory, std::nullopt);
  CheckDType(result.dtype(), kFloats);
  const Tensor exact = Tensor::Empty(DType::kFloat64, {length});
  // Each cosine is that of a sum of two angles, of which there are few.
  constexpr int64_t kRun = 256;
  const double step = 2 * std::numbers::pi / static_cast<double>(length);
  std::array<std::complex<double>, kRun> turns;
  for (int64_t i = 0; i < std::min(kRun, length); ++i)
    turns[i] = std::polar(0.5, step * static_cast<double>(i));
  for (int64_t first = 0; first < length; first += kRun) {
    const std::complex<double> start = std::polar(1.0, step * static_cast<double>(first));
    for (int64_t i = 0; i < std::min(kRun, length - first); ++i) {
      exact.data<double>()[first + i] =
          length == 1 ? 1 : 0.5 - (start.real() * turns[i].real() - start.imag() * turns[i].imag());
    }
  }
  Copy(result, exact);
  return result;
}

}  // namespace aoti::shim::cpu
