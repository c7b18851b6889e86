// Order statistics, distinct values and counts.

#include <array>
#include <optional>
#include <vector>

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

AOTI_ATEN_OPS(ops) {
  ops.Def<HistogramEdges>("aten::_histogramdd_bin_edges",
                          "(Tensor self, int[] bins, *, float[]? range=None, Tensor? weight=None, "
                          "bool density=False) -> Tensor[]");
  ops.Def<UniqueWithoutCounts>(
      "aten::_unique",
      "(Tensor self, bool sorted=True, bool return_inverse=False) -> (Tensor, Tensor)");
  ops.Def<cpu::Unique>("aten::_unique2",
                       "(Tensor self, bool sorted=True, bool return_inverse=False, bool "
                       "return_counts=False) -> (Tensor, Tensor, Tensor)");
  ops.Def<Bincount>("aten::bincount",
                    "(Tensor self, Tensor? weights=None, SymInt minlength=0) -> Tensor");
  ops.Def<cpu::IsIn>("aten::isin.Tensor_Tensor",
                     "(Tensor elements, Tensor test_elements, *, bool assume_unique=False, bool "
                     "invert=False) -> Tensor");
  ops.Def<cpu::NanMedianAlong>(
      "aten::nanmedian.dim",
      "(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)");
  ops.Def<cpu::UniqueConsecutive>(
      "aten::unique_consecutive",
      "(Tensor self, bool return_inverse=False, bool return_counts=False, int? dim=None) -> "
      "(Tensor, Tensor, Tensor)");
  ops.Def<cpu::UniqueSlices>("aten::unique_dim",
                             "(Tensor self, int dim, bool sorted=True, bool return_inverse=False, "
                             "bool return_counts=False) -> (Tensor, Tensor, Tensor)");
  ops.Def<cpu::UniqueConsecutiveSlices>("aten::unique_dim_consecutive",
                                        "(Tensor self, int dim, bool return_inverse=False, bool "
                                        "return_counts=False) -> (Tensor, Tensor, Tensor)");
}

}  // namespace aoti::proxy
