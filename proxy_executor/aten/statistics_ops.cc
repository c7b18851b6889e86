// Order statistics, distinct values and counts.

#include <array>
#include <optional>
#include <vector>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/histogram/histogram.h"
#include "aoti_shim/cpu/sort/search.h"
#include "aoti_shim/cpu/sort/sort.h"
#include "aoti_shim/cpu/sort/unique.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

std::array<shim::Tensor, 2> UniqueWithoutCounts(const shim::Tensor& self, bool sorted,
                                                bool return_inverse) {
  const cpu::UniqueResults results = cpu::Unique(self, sorted, return_inverse, false);
  return {results[0], results[1]};
}

shim::Tensor Bincount(const shim::Tensor& self, const std::optional<shim::Tensor>& weights,
                      int64_t min_length) {
  return cpu::Bincount(self, weights.value_or(shim::Tensor()), min_length);
}

std::vector<shim::Tensor> HistogramEdges(const shim::Tensor& self, shim::IntSpan bins,
                                         std::optional<Span<double>> range,
                                         const std::optional<shim::Tensor>& /*weight*/,
                                         bool /*density*/) {
  return cpu::HistogramEdges(self, bins, range);
}

}  // namespace

shim::Tensor HistogramOfPoints(const shim::Tensor& self, const std::vector<shim::Tensor>& edges,
                               const std::optional<shim::Tensor>& weight, bool density) {
  return cpu::HistogramBetween(self, edges, weight.value_or(shim::Tensor()), density);
}

std::array<shim::Tensor, 2> Histogram(const shim::Tensor& self, const shim::Tensor& edges,
                                      const std::optional<shim::Tensor>& weight, bool density) {
  return {HistogramOfPoints(Reshape(self, {self.numel(), 1}), {edges}, weight, density),
          Clone(edges)};
}

AOTI_ATEN_OPS(ops) {
  ops.Def("aten::_histogramdd_bin_edges", HistogramEdges,
          "(Tensor self, int[] bins, *, float[]? range=None, Tensor? weight=None, "
          "bool density=False) -> Tensor[]");
  ops.Def("aten::_unique", UniqueWithoutCounts,
          "(Tensor self, bool sorted=True, bool return_inverse=False) -> (Tensor, Tensor)");
  ops.Def("aten::_unique2", cpu::Unique,
          "(Tensor self, bool sorted=True, bool return_inverse=False, bool "
          "return_counts=False) -> (Tensor, Tensor, Tensor)");
  ops.Def("aten::bincount", Bincount,
          "(Tensor self, Tensor? weights=None, SymInt minlength=0) -> Tensor");
  ops.Def("aten::isin.Tensor_Tensor", cpu::IsIn,
          "(Tensor elements, Tensor test_elements, *, bool assume_unique=False, bool "
          "invert=False) -> Tensor");
  ops.Def("aten::nanmedian.dim", cpu::NanMedianAlong,
          "(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)");
  ops.Def("aten::unique_consecutive", cpu::UniqueConsecutive,
          "(Tensor self, bool return_inverse=False, bool return_counts=False, int? dim=None) -> "
          "(Tensor, Tensor, Tensor)");
  ops.Def("aten::unique_dim", cpu::UniqueSlices,
          "(Tensor self, int dim, bool sorted=True, bool return_inverse=False, "
          "bool return_counts=False) -> (Tensor, Tensor, Tensor)");
  ops.Def("aten::unique_dim_consecutive", cpu::UniqueConsecutiveSlices,
          "(Tensor self, int dim, bool return_inverse=False, bool "
          "return_counts=False) -> (Tensor, Tensor, Tensor)");
  ops.Def("aten::_histogramdd_from_bin_tensors", HistogramOfPoints,
          "(Tensor self, Tensor[] bins, *, Tensor? weight=None, bool density=False) -> Tensor");
  ops.Def("aten::histogram.bins_tensor", Histogram,
          "(Tensor self, Tensor bins, *, Tensor? weight=None, bool density=False) -> (Tensor hist, "
          "Tensor bin_edges)");
}

}  // namespace aoti::proxy
