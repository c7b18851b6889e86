#include "aoti_shim/cpu/pointwise/map.h"

#include <algorithm>
#include <compare>
#include <functional>
#include <numeric>
#include <optional>
#include <utility>

#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/checks/promotion.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim::cpu {
namespace {

// The result's strides where the inputs agree in shape and layout.
std::optional<Dims> SharedStrides(IntSpan sizes, Span<const Tensor*> inputs) {
  const auto all = [&](const auto& holds) {
    return std::ranges::all_of(inputs, [&](const Tensor* input) { return holds(*input); });
  };
  if (!all([&](const Tensor& x) { return x.sizes() == sizes; })) return std::nullopt;
  for (const MemoryFormat format : {MemoryFormat::kContiguous, MemoryFormat::kChannelsLast}) {
    if (all([&](const Tensor& x) { return x.is_contiguous(format); })) {
      return DenseStrides(sizes, format);
    }
  }
  const IntSpan strides = inputs[0]->strides();
  if (all([&](const Tensor& x) { return x.is_dense() && x.strides() == strides; })) return strides;
  return std::nullopt;
}

// Less if axis `a` moves faster than `b`, by the first input that has an opinion.
std::partial_ordering CompareAxes(int64_t a, int64_t b, IntSpan sizes, Span<const Tensor*> inputs) {
  for (const Tensor* input : inputs) {
    const Tensor expanded = Expand(*input, sizes);
    if (expanded.stride(a) == 0 || expanded.stride(b) == 0) continue;
    if (expanded.stride(a) != expanded.stride(b)) return expanded.stride(a) <=> expanded.stride(b);
    if (sizes[a] > sizes[b]) return std::partial_ordering::greater;
  }
  return std::partial_ordering::unordered;
}

Dims MergedStrides(IntSpan sizes, Span<const Tensor*> inputs) {
  Dims order(sizes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::reverse(order);
  // An insertion sort, because some pairs of axes are unordered.
  for (size_t next = 1; next < order.size(); ++next) {
    size_t moving = next;
    for (size_t other = next; other-- > 0;) {
      const std::partial_ordering comparison =
          CompareAxes(order[other], order[moving], sizes, inputs);
      if (std::is_lt(comparison)) break;
      if (std::is_gt(comparison)) std::swap(order[other], order[std::exchange(moving, other)]);
    }
  }
  Dims strides = DenseStrides(sizes);  // Also rules out an overflow below.
  if (std::is_sorted(order.begin(), order.end(), std::greater())) return strides;
  int64_t extent = 1;
  for (const int64_t axis : order) strides[axis] = std::exchange(extent, extent * sizes[axis]);
  return strides;
}

}  // namespace

Tensor EmptyPointwise(DType dtype, Span<const Tensor*> inputs) {
  Dims sizes;
  for (const Tensor* input : inputs) sizes = BroadcastSizes(sizes, input->sizes());
  const std::optional<Dims> shared = SharedStrides(sizes, inputs);
  return Tensor::EmptyStrided(dtype, sizes, shared ? *shared : MergedStrides(sizes, inputs));
}

Tensor MapBinary(const Tensor& a, const Tensor& b, DType dtype,
                 FunctionRef<void(const Tensor&, const Tensor&, const Tensor&)> kernel) {
  const Tensor left = Cast(a, dtype);
  const Tensor right = Cast(b, dtype);
  const DType wide = ComputeType(dtype);
  const Tensor out = EmptyPointwise(wide, {&left, &right});
  kernel(out, Expand(Cast(left, wide), out.sizes()), Expand(Cast(right, wide), out.sizes()));
  return Cast(out, dtype);
}

DType CommonType(const Tensor& self, const Tensor& other, DTypeSet accepted) {
  const DType dtype = ResultType({&self, &other});
  CheckDType(dtype, accepted);
  return dtype;
}

Tensor AsOperand(Number number, const Tensor& partner) {
  // Through the widest dtype, since an operand wraps or overflows where it does not fit.
  const DType widest = IsFloating(number.default_dtype()) ? DType::kFloat64 : DType::kInt64;
  return Cast(number.ToTensor(widest), ResultType(partner, number));
}

}  // namespace aoti::shim::cpu
