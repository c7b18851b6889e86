#include "aoti_shim/cpu/histogram/histogram.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/checks/dtypes.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/strided_loop.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim::cpu {
namespace {

struct Interval {
  double low;
  double high;
};

template <typename Visitor>
void VisitFloat(DType compute_type, const Visitor& visit) {
  VisitDTypeIn<float, double>(compute_type, visit);
}

// Of a tensor with elements. NaN if any is.
Interval Extent(const Tensor& self) {
  const Tensor values = Cast(self, DType::kFloat64);
  Interval extent = {std::numeric_limits<double>::infinity(),
                     -std::numeric_limits<double>::infinity()};
  const auto widen = [&](double x) {
    if (x < extent.low || std::isnan(x)) extent.low = x;
    if (x > extent.high) extent.high = x;
  };
  ForEachElement<double>({&values}, widen, kInOrder);
  return extent;
}

// Like torch.linspace, it steps inward from both ends. An empty range grows by `margin`.
Tensor Edges(Interval range, double margin, int64_t bins, DType dtype) {
  CheckDType(dtype, kFloats);
  Require(bins > 0 && bins < std::numeric_limits<int64_t>::max(), "bins must be positive, got ",
          bins);
  Require(std::isfinite(range.low) && std::isfinite(range.high) && range.low <= range.high,
          "the range [", range.low, ", ", range.high, "] must be finite and in order");
  if (range.low == range.high) range = {range.low - margin, range.high + margin};
  const Tensor edges = Tensor::Empty(ComputeType(dtype), {bins + 1});
  VisitFloat(edges.dtype(), [&]<typename T>() {
    const auto low = static_cast<T>(range.low);
    const auto high = static_cast<T>(range.high);
    const T step = (high - low) / static_cast<T>(bins);
    for (int64_t i = 0; i <= bins; ++i) {
      edges.data<T>()[i] = i < (bins + 1) / 2 ? std::fma(step, static_cast<T>(i), low)
                                              : std::fma(-step, static_cast<T>(bins - i), high);
    }
  });
  return Cast(edges, dtype);
}

// Near an edge, histc trusts its arithmetic and the others compare with the edge itself. Uneven
// bins must be searched.
enum class Placement : uint8_t { kInterpolated, kExact, kSearched };

// -1 outside the edges.
template <typename T>
int64_t BinOf(T x, const T* edges, int64_t bins, Placement placement) {
  if (!(x >= edges[0] && x <= edges[bins])) return -1;
  if (placement == Placement::kSearched)
    return std::upper_bound(edges + 1, edges + bins, x) - edges - 1;
  const T position = (x - edges[0]) * static_cast<T>(bins) / (edges[bins] - edges[0]);
  int64_t bin = position < static_cast<T>(bins) ? std::min(static_cast<int64_t>(position), bins - 1)
                                                : bins - 1;
  if (placement == Placement::kExact) {
    while (x < edges[bin]) --bin;
    while (bin + 1 < bins && x >= edges[bin + 1]) ++bin;
  }
  return bin;
}

// A matrix with a row for each point.
Tensor AsPoints(const Tensor& self, IntSpan bins) {
  Require(self.rank() >= 2 && self.size(-1) == std::ssize(bins) && !bins.empty(),
          "expected points with a coordinate for each of the bin counts ", bins, ", got ", self);
  return Reshape(self, {self.numel() / self.size(-1), self.size(-1)});
}

// Divides float64 counts by their sum and by each bin's volume.
void Normalize(const Tensor& counts, const std::vector<Tensor>& edges) {
  double total = 0;
  ForEachElement<double>({&counts}, [&](double count) { total += count; }, kInOrder);
  ForEachElement<double>({&counts}, [&](double& count) { count /= total; });
  for (int64_t axis = 0; axis < counts.rank(); ++axis) {
    const Tensor wide = Cast(edges[axis], DType::kFloat64);
    const double* edge = wide.data<double>();
    ForEachLane<double>(axis, {&counts}, [edge](Lane<double> lane) {
      for (int64_t i = 0; i < lane.size; ++i) lane[i] /= edge[i + 1] - edge[i];
    });
  }
}

// Returns float64 counts.
Tensor Count(const Tensor& points, const std::vector<Tensor>& edges, const Tensor& weight,
             Placement placement) {
  const int64_t count = points.size(0);
  Require(!weight.defined() || (weight.dtype() == points.dtype() && weight.numel() == count),
          "expected ", count, " weights of dtype ", points.dtype());
  Dims bins;
  for (const Tensor& axis_edges : edges) bins.push_back(axis_edges.numel() - 1);
  Tensor counts = Zeros(DType::kFloat64, bins);

  // Each point's place in `counts`, or -1.
  const Tensor cells = Zeros(DType::kInt64, {count});
  const DType wide = ComputeType(points.dtype());
  for (int64_t axis = 0; axis < counts.rank(); ++axis) {
    const Tensor coordinates = Cast(Select(points, 1, axis), wide);
    const Tensor axis_edges = Cast(edges[axis], wide);
    const int64_t size = bins[axis];
    VisitFloat(wide, [&]<typename T>() {
      const T* edge = axis_edges.data<T>();
      ForEachElement<int64_t, T>({&cells, &coordinates}, [&](int64_t& cell, T x) {
        const int64_t bin = BinOf(x, edge, size, placement);
        cell = cell < 0 || bin < 0 ? -1 : cell * size + bin;
      });
    });
  }
  const Tensor weights = weight.defined() ? Reshape(Cast(weight, DType::kFloat64), {count})
                                          : Expand(ScalarTensor(1.0), {count});
  const auto add = [totals = counts.data<double>()](int64_t cell, double amount) {
    if (cell >= 0) totals[cell] += amount;
  };
  ForEachElement<int64_t, double>({&cells, &weights}, add, kInOrder);
  return counts;
}

Tensor CountExactly(const Tensor& points, const std::vector<Tensor>& edges, const Tensor& weight,
                    bool density, Placement placement = Placement::kExact) {
  const Tensor counts = Count(points, edges, weight, placement);
  if (density) Normalize(counts, edges);
  return Cast(counts, points.dtype());
}

}  // namespace

Tensor Histc(const Tensor& self, int64_t bins, double min, double max) {
  const Interval range = min == max && self.numel() > 0 ? Extent(self) : Interval{min, max};
  const Tensor counts = Count(Reshape(self, {self.numel(), 1}),
                              {Edges(range, 1, bins, self.dtype())}, {}, Placement::kInterpolated);
  return Cast(counts, self.dtype());
}

std::vector<Tensor> HistogramEdges(const Tensor& self, IntSpan bins,
                                   std::optional<Span<double>> range) {
  const Tensor points = AsPoints(self, bins);
  Require(!range || range->size() == 2 * bins.size(), "range must have ", 2 * bins.size(),
          " numbers");
  std::vector<Tensor> edges;
  edges.reserve(bins.size());
  for (int64_t axis = 0; axis < points.size(1); ++axis) {
    Interval interval = {0, 1};
    if (range) {
      interval = {(*range)[2 * axis], (*range)[2 * axis + 1]};
    } else if (points.numel() > 0) {
      interval = Extent(Select(points, 1, axis));
    }
    edges.push_back(Edges(interval, 0.5, bins[axis], self.dtype()));
  }
  return edges;
}

std::array<Tensor, 2> Histogram(const Tensor& self, int64_t bins, std::optional<Span<double>> range,
                                const Tensor& weight, bool density) {
  const Tensor points = Reshape(self, {self.numel(), 1});
  const std::vector<Tensor> edges = HistogramEdges(points, {bins}, range);
  return {CountExactly(points, edges, weight, density), edges[0]};
}

Tensor HistogramOfPoints(const Tensor& self, IntSpan bins, std::optional<Span<double>> range,
                         const Tensor& weight, bool density) {
  return CountExactly(AsPoints(self, bins), HistogramEdges(self, bins, range), weight, density);
}

Tensor HistogramBetween(const Tensor& self, const std::vector<Tensor>& edges, const Tensor& weight,
                        bool density) {
  CheckDType(self.dtype(), kFloats);
  std::vector<Tensor> dense;
  Dims bins;
  for (const Tensor& axis_edges : edges) {
    Require(axis_edges.rank() == 1 && axis_edges.numel() >= 2 && axis_edges.dtype() == self.dtype(),
            "expected a vector of at least two edges of dtype ", self.dtype(), ", got ",
            axis_edges);
    bins.push_back(dense.emplace_back(Contiguous(axis_edges)).numel() - 1);
  }
  return CountExactly(AsPoints(self, bins), dense, weight, density, Placement::kSearched);
}

Tensor Bincount(const Tensor& self, const Tensor& weights, int64_t min_length) {
  CheckDType(self.dtype(), kIntegers);
  Require(self.rank() == 1, "expected a vector, got ", self);
  Require(min_length >= 0, "minlength must not be negative, got ", min_length);
  const Tensor bins = Cast(self, DType::kInt64);
  int64_t length = min_length;
  const auto measure = [&](int64_t bin) {
    Require(bin >= 0 && bin < std::numeric_limits<int64_t>::max(), "cannot count the value ", bin);
    length = std::max(length, bin + 1);
  };
  ForEachElement<int64_t>({&bins}, measure, kInOrder);

  if (!weights.defined() || self.numel() == 0) {
    Tensor counts = Zeros(DType::kInt64, {length});
    ForEachElement<int64_t>({&bins}, [&](int64_t bin) { ++counts.data<int64_t>()[bin]; }, kInOrder);
    return counts;
  }
  Require(weights.sizes() == self.sizes(), "weights must have sizes ", self.sizes(), ", got ",
          weights);
  const Tensor amounts = Cast(weights, DType::kFloat64);
  const Tensor totals = Zeros(DType::kFloat64, {length});
  const auto add = [&](int64_t bin, double amount) { totals.data<double>()[bin] += amount; };
  ForEachElement<int64_t, double>({&bins, &amounts}, add, kInOrder);
  return weights.dtype() == DType::kFloat32 ? Cast(totals, DType::kFloat32) : totals;
}

}  // namespace aoti::shim::cpu
