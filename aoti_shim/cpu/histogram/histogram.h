// Counts values in bins, which are of equal width unless their edges are given. The last bin
// includes its right edge.
#pragma once

#include <aoti/span.h>

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "aoti_shim/core/tensor.h"

namespace aoti::shim::cpu {

// Equal `min` and `max` stand for those of the data.
Tensor Histc(const Tensor& self, int64_t bins, double min, double max);

// Returns the counts and the bins' edges. `weight` may be undefined, and no `range` means that of
// the data. A `density` integrates to 1.
std::array<Tensor, 2> Histogram(const Tensor& self, int64_t bins, std::optional<Span<double>> range,
                                const Tensor& weight, bool density);

// Likewise for points, whose coordinates are the last dimension. `range` has a pair for each.
Tensor HistogramOfPoints(const Tensor& self, IntSpan bins, std::optional<Span<double>> range,
                         const Tensor& weight, bool density);
std::vector<Tensor> HistogramEdges(const Tensor& self, IntSpan bins,
                                   std::optional<Span<double>> range);

// How often each of 0, 1, 2, ... occurs in a vector, or the sum of its `weights` if defined.
Tensor Bincount(const Tensor& self, const Tensor& weights, int64_t min_length);

// The counts between given edges, which ascend: one vector of them for each coordinate.
Tensor HistogramBetween(const Tensor& self, const std::vector<Tensor>& edges, const Tensor& weight,
                        bool density);

}  // namespace aoti::shim::cpu
