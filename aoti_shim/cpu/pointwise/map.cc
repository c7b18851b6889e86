#include "aoti_shim/cpu/pointwise/map.h"

#include <algorithm>
#include <array>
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

Tensor RunMap(Span<SpanKernel> kernels, DType dtype, Span<const Tensor*> inputs,
              Span<double> parameters) {
  const SpanKernel& kernel = ChooseKernel(kernels, dtype);
  const size_t count = 1 + inputs.size() + parameters.size();
  std::array<Tensor, Row::kMaxOperands> tensors;
  std::array<const Tensor*, Row::kMaxOperands> operands{};
  for (size_t k = 0; k < count; ++k) operands.at(k) = &tensors[k];
  for (size_t k = 0; k < inputs.size(); ++k) tensors[1 + k] = Cast(*inputs[k], dtype);
  for (size_t k = 0; k < parameters.size(); ++k) {
    tensors[1 + inputs.size() + k] = ScalarTensor(parameters[k]);
  }
  Tensor& out = tensors[0];
  out = EmptyPointwise(kernel.output, {&operands[1], inputs.size()});
  for (size_t k = 1; k < count; ++k) {
    tensors[k] = Expand(Cast(tensors[k], kernel.input), out.sizes());
  }
  ForEachSpan({operands.data(), count}, kernel.run);
  if (kernel.output == kernel.input) return Cast(out, dtype);
  return dtype == DType::kComplex32 && IsFloating(kernel.output) ? Cast(out, DType::kFloat16) : out;
}

Tensor Widened(const Tensor& self) { return Cast(self, ComputeType(self.dtype())); }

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
