#include "aoti_shim/cpu/factory/window.h"

#include <cmath>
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
  for (int64_t i = 0; i < length; ++i) {
    const double phase =
        2 * std::numbers::pi * static_cast<double>(i) / static_cast<double>(length);
    exact.data<double>()[i] = length == 1 ? 1 : 0.5 - 0.5 * std::cos(phase);
  }
  Copy(result, exact);
  return result;
}

}  // namespace aoti::shim::cpu
