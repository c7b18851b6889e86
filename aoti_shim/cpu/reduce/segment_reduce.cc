#include "aoti_shim/cpu/reduce/segment_reduce.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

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

}  // namespace

Tensor SegmentReduce(const Tensor& data, std::string_view reduce, const Tensor& lengths,
                     const Tensor& indices, const Tensor& offsets, int64_t axis, bool unsafe,
                     std::optional<double> initial) {
  CheckDType(data.dtype(), kFloats);
  Require(!indices.defined() && (lengths.defined() || offsets.defined()),
          "segments must be given by lengths or offsets");
  const Reducer& reducer = FindReducer(reduce);
  const bool by_offsets = offsets.defined();
  const bool is_mean = reduce == "mean";
  axis = WrapDim(axis, data.rank());
  const Tensor bounds = AlignBounds(by_offsets ? offsets : lengths, data, axis);
  Dims sizes = bounds.sizes();
  if (by_offsets) Require(sizes[axis]-- > 0, "offsets must not be empty");

  const Tensor input = Cast(data, DType::kFloat64);
  const Tensor result = Tensor::Empty(DType::kFloat64, sizes);
  const auto reduce_lane = [&](Lane<double> out, Lane<double> in, Lane<int64_t> bound) {
    int64_t start = by_offsets ? bound[0] : 0;
    for (int64_t segment = 0; segment < out.size; ++segment) {
      const int64_t next = by_offsets ? bound[segment + 1] : bound[segment];
      const int64_t origin = by_offsets ? start : 0;
      Require(start >= 0 && next >= origin && next - origin <= in.size - start, "segment ", segment,
              " does not lie within the ", in.size, " elements of axis ", axis);
      const int64_t length = next - origin;
      double total = initial.value_or(reducer.identity);
      for (int64_t i = 0; i < length; ++i) total = reducer.combine(total, in[start + i]);
      if (is_mean && (length > 0 || !initial)) total /= static_cast<double>(length);
      out[segment] = total;
      start += length;
    }
    Require(by_offsets || unsafe || start == in.size, "lengths must add up to ", in.size, ", got ",
            start);
  };
  ForEachLane<double, double, int64_t>(axis, {&result, &input, &bounds}, reduce_lane);
  return Cast(result, data.dtype());
}

}  // namespace aoti::shim::cpu
