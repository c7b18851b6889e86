#include "aoti_shim/cpu/reduce/segment_reduce.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <utility>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim::cpu {
namespace {

struct Reducer {
  std::string_view name;
  double identity;
  double (*combine)(double total, double x);
};

double Plus(double total, double x) { return total + x; }
double Times(double total, double x) { return total * x; }
double Larger(double total, double x) { return x > total || std::isnan(x) ? x : total; }
double Smaller(double total, double x) { return x < total || std::isnan(x) ? x : total; }

const Reducer& FindReducer(std::string_view name) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  static constexpr std::array<Reducer, 7> kReducers = {{{"sum", 0, Plus},
                                                        {"mean", 0, Plus},
                                                        {"prod", 1, Times},
                                                        {"max", -kInfinity, Larger},
                                                        {"amax", -kInfinity, Larger},
                                                        {"min", kInfinity, Smaller},
                                                        {"amin", kInfinity, Smaller}}};
  const auto* found = std::ranges::find(kReducers, name, &Reducer::name);
  Require(found != kReducers.end(), "reduce must be sum, prod, mean, max or min, got '", name, "'");
  return *found;
}

// The lengths or offsets as int64, repeated along the dimensions of `data` after `axis`.
Tensor AlignBounds(const Tensor& bounds, const Tensor& data, int64_t axis) {
  CheckDType(bounds.dtype(), {DType::kInt32, DType::kInt64});
  Require(bounds.rank() == axis + 1 && data.rank() > axis &&
              std::equal(data.sizes().begin(), data.sizes().begin() + axis, bounds.sizes().begin()),
          "the segments ", bounds, " must end with axis ", axis, ", and match ", data,
          " before it");
  Tensor aligned = Cast(bounds, DType::kInt64);
  while (aligned.rank() < data.rank()) aligned = Unsqueeze(aligned, -1);
  Dims sizes = data.sizes();
  sizes[axis] = bounds.size(axis);
  return Expand(aligned, sizes);
}

// The lengths or the offsets of the segments along one axis.
class Segments {
 public:
  Segments(const Tensor& data, const Tensor& lengths, const Tensor& offsets, int64_t dim)
      : axis(WrapDim(dim, data.rank())), by_offsets_(offsets.defined()) {
    CheckDType(data.dtype(), kFloats);
    Require(lengths.defined() || offsets.defined(), "segments must be given by lengths or offsets");
    bounds = AlignBounds(by_offsets_ ? offsets : lengths, data, axis);
    result_sizes = bounds.sizes();
    if (by_offsets_) Require(result_sizes[axis]-- > 0, "offsets must not be empty");
  }

  // Calls `visit(segment, start, length)` along a lane of `size` elements, and returns where the
  // last one ends.
  int64_t ForEach(Lane<int64_t> bound, int64_t size,
                  FunctionRef<void(int64_t, int64_t, int64_t)> visit) const {
    int64_t start = by_offsets_ ? bound[0] : 0;
    for (int64_t segment = 0; segment < result_sizes[axis]; ++segment) {
      const int64_t next = by_offsets_ ? bound[segment + 1] : bound[segment];
      const int64_t origin = by_offsets_ ? start : 0;
      Require(start >= 0 && next >= origin && next - origin <= size - start, "segment ", segment,
              " does not lie within the ", size, " elements of axis ", axis);
      visit(segment, start, next - origin);
      start += next - origin;
    }
    return start;
  }

  int64_t axis;
  Tensor bounds;
  Dims result_sizes;

 private:
  bool by_offsets_;
};

// Writes the derivative of a segment's `result` by each of its elements.
void WriteSlopes(const Reducer& reducer, Lane<double> slopes, Lane<double> in, double result,
                 double initial) {
  if (reducer.combine == Plus) {
    const double slope = reducer.name == "mean" ? 1 / static_cast<double>(in.size) : 1;
    for (int64_t i = 0; i < in.size; ++i) slopes[i] = slope;
  } else if (reducer.combine == Times) {
    double product = initial;
    for (int64_t i = 0; i < in.size; ++i) slopes[i] = std::exchange(product, product * in[i]);
    product = 1;
    for (int64_t i = in.size - 1; i >= 0; --i) slopes[i] *= std::exchange(product, product * in[i]);
  } else {
    double winners = 0;
    for (int64_t i = 0; i < in.size; ++i)
      winners += slopes[i] = in[i] == result || std::isnan(in[i]) ? 1 : 0;
    for (int64_t i = 0; winners > 1 && i < in.size; ++i) slopes[i] /= winners;
  }
}

}  // namespace

Tensor SegmentReduce(const Tensor& data, std::string_view reduce, const Tensor& lengths,
                     const Tensor& indices, const Tensor& offsets, int64_t axis, bool unsafe,
                     std::optional<double> initial) {
  Require(!indices.defined(), "segments must be given by lengths or offsets");
  const Segments segments(data, lengths, offsets, axis);
  const Reducer& reducer = FindReducer(reduce);
  const Tensor input = Cast(data, DType::kFloat64);
  const Tensor result = Tensor::Empty(DType::kFloat64, segments.result_sizes);
  const auto reduce_lane = [&](Lane<double> out, Lane<double> in, Lane<int64_t> bound) {
    const int64_t end =
        segments.ForEach(bound, in.size, [&](int64_t segment, int64_t start, int64_t length) {
          double total = initial.value_or(reducer.identity);
          for (int64_t i = 0; i < length; ++i) total = reducer.combine(total, in[start + i]);
          if (reduce == "mean" && (length > 0 || !initial)) total /= static_cast<double>(length);
          out[segment] = total;
        });
    Require(offsets.defined() || unsafe || end == in.size, "lengths must add up to ", in.size,
            ", got ", end);
  };
  ForEachLane<double, double, int64_t>(segments.axis, {&result, &input, &segments.bounds},
                                       reduce_lane);
  return Cast(result, data.dtype());
}

Tensor SegmentReduceBackward(const Tensor& grad, const Tensor& output, const Tensor& data,
                             std::string_view reduce, const Tensor& lengths, const Tensor& offsets,
                             int64_t axis, std::optional<double> initial) {
  const Segments segments(data, lengths, offsets, axis);
  const Reducer& reducer = FindReducer(reduce);
  CheckGradient(grad, data.dtype(), segments.result_sizes);
  CheckGradient(output, data.dtype(), segments.result_sizes);
  const Tensor input = Cast(data, DType::kFloat64);
  const Tensor grads = Cast(grad, DType::kFloat64);
  const Tensor outputs = Cast(output, DType::kFloat64);
  const Tensor result = Zeros(DType::kFloat64, data.sizes());
  const auto spread = [&](Lane<double> to, Lane<double> in, Lane<double> g, Lane<double> out,
                          Lane<int64_t> bound) {
    segments.ForEach(bound, in.size, [&](int64_t segment, int64_t start, int64_t length) {
      if (length == 0) return;
      const Lane<double> slopes = {&to[start], to.stride, length};
      WriteSlopes(reducer, slopes, {&in[start], in.stride, length}, out[segment],
                  initial.value_or(1));
      for (int64_t i = 0; i < length; ++i) slopes[i] *= g[segment];
    });
  };
  ForEachLane<double, double, double, double, int64_t>(
      segments.axis, {&result, &input, &grads, &outputs, &segments.bounds}, spread);
  return Cast(result, data.dtype());
}

}  // namespace aoti::shim::cpu
