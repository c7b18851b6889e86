#include "aoti_shim/cpu/factory/range.h"

#include <cmath>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/factory/factory.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

template <typename T>
Tensor Steps(int64_t count, T start, T step) {
  Tensor result = Tensor::Empty(kDTypeOf<T>, {count});
  ParallelFor(0, count, kElementGrain, [&, values = result.data<T>()](int64_t first, int64_t last) {
    for (int64_t i = first; i < last; ++i) values[i] = start + static_cast<T>(i) * step;
  });
  return result;
}

}  // namespace

Tensor Arange(Number start, Number end, Number step, std::optional<DType> dtype,
              std::optional<Layout> layout, std::optional<Device> device,
              std::optional<bool> pin_memory) {
  const bool whole = !IsFloating(start.default_dtype()) && !IsFloating(end.default_dtype()) &&
                     !IsFloating(step.default_dtype());
  const DType type = dtype.value_or(whole ? DType::kInt64 : DType::kFloat32);
  CheckDType(type, kNumbers);
  const auto integer = [](Number number) { return Item<int64_t>(number.ToTensor(DType::kInt64)); };
  // A long double holds every int64.
  const long double span =
      whole ? (static_cast<long double>(integer(end)) - integer(start)) / integer(step)
            : (end.ToDouble() - start.ToDouble()) / step.ToDouble();
  Require(span >= 0 && span < 0x1p62 && std::isfinite(step.ToDouble()), "steps of ",
          step.ToDouble(), " do not lead from ", start.ToDouble(), " to ", end.ToDouble());
  const auto count = static_cast<int64_t>(std::ceil(span));
  const Tensor steps = IsInteger(type) ? Steps<uint64_t>(count, integer(start), integer(step))
                                       : Steps(count, start.ToDouble(), step.ToDouble());
  CheckTensorOptions(layout, pin_memory);
  if (type == DType::kInt64 && device.value_or(Device()).type == DeviceType::kCpu)
    return ViewAsDType(steps, type);
  Tensor result = Empty({count}, type, layout, device, pin_memory, std::nullopt);
  Copy(result, steps);
  return result;
}

}  // namespace aoti::shim::cpu
