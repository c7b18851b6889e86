// Sorting, order statistics and binary search.

#include <cstdint>
#include <optional>
#include <string_view>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cpu/sort/search.h"
#include "aoti_shim/cpu/sort/sort.h"
#include "aoti_shim/exports/operators/operand_arguments.h"

namespace aoti::shim {
namespace {

Tensor SearchNumber(const Tensor& sequence, double value, bool out_int32, bool right,
                    std::optional<std::string_view> side, const Tensor& sorter) {
  return cpu::SearchSorted(sequence, cpu::AsOperand(value, sequence), out_int32, right, side,
                           sorter);
}

}  // namespace

AOTI_SHIM_OP(
    aoti_torch_cpu_sort,
    "aten::sort(Tensor self, int dim=-1, bool descending=False) -> (Tensor values, Tensor indices)",
    AtenTensorHandle self, int64_t dim, int32_t descending, AtenTensorHandle* values,
    AtenTensorHandle* indices) {
  return CallOp("sort", cpu::Sort, Returns(values, indices), self, dim, descending != 0);
}

AOTI_SHIM_OP(aoti_torch_cpu_sort_stable,
             "aten::sort.stable(Tensor self, *, bool? stable, int dim=-1, bool descending=False) "
             "-> (Tensor values, Tensor indices)",
             AtenTensorHandle self, int32_t* /*stable*/, int64_t dim, int32_t descending,
             AtenTensorHandle* values, AtenTensorHandle* indices) {
  return CallOp("sort", cpu::Sort, Returns(values, indices), self, dim, descending != 0);
}

AOTI_SHIM_OP(aoti_torch_cpu_topk,
             "aten::topk(Tensor self, SymInt k, int dim=-1, bool largest=True, bool sorted=True) "
             "-> (Tensor values, Tensor indices)",
             AtenTensorHandle self, int64_t k, int64_t dim, int32_t largest, int32_t sorted,
             AtenTensorHandle* values, AtenTensorHandle* indices) {
  return CallOp("topk", cpu::TopK, Returns(values, indices), self, k, dim, largest != 0,
                sorted != 0);
}

AOTI_SHIM_OP(aoti_torch_cpu_kthvalue,
             "aten::kthvalue(Tensor self, SymInt k, int dim=-1, bool keepdim=False) -> (Tensor "
             "values, Tensor indices)",
             AtenTensorHandle self, int64_t k, int64_t dim, int32_t keepdim,
             AtenTensorHandle* values, AtenTensorHandle* indices) {
  return CallOp("kthvalue", cpu::KthValue, Returns(values, indices), self, k, dim, keepdim != 0);
}

AOTI_SHIM_OP(aoti_torch_cpu_median, "aten::median(Tensor self) -> Tensor", AtenTensorHandle self,
             AtenTensorHandle* out) {
  return CallOp("median", cpu::Median, Returns(out), self);
}

AOTI_SHIM_OP(aoti_torch_cpu_nanmedian, "aten::nanmedian(Tensor self) -> Tensor",
             AtenTensorHandle self, AtenTensorHandle* out) {
  return CallOp("nanmedian", cpu::NanMedian, Returns(out), self);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_mode,
    "aten::mode(Tensor self, int dim=-1, bool keepdim=False) -> (Tensor values, Tensor indices)",
    AtenTensorHandle self, int64_t dim, int32_t keepdim, AtenTensorHandle* values,
    AtenTensorHandle* indices) {
  return CallOp("mode", cpu::Mode, Returns(values, indices), self, dim, keepdim != 0);
}

AOTI_SHIM_OP(aoti_torch_cpu_bucketize_Tensor,
             "aten::bucketize.Tensor(Tensor self, Tensor boundaries, *, bool out_int32=False, bool "
             "right=False) -> Tensor",
             AtenTensorHandle self, AtenTensorHandle boundaries, int32_t out_int32, int32_t right,
             AtenTensorHandle* out) {
  return CallOp("bucketize", cpu::Bucketize, Returns(out), self, boundaries, out_int32 != 0,
                right != 0);
}

AOTI_SHIM_OP(aoti_torch_cpu_searchsorted_Scalar,
             "aten::searchsorted.Scalar(Tensor sorted_sequence, Scalar self, *, bool "
             "out_int32=False, bool right=False, str? side=None, Tensor? sorter=None) -> Tensor",
             AtenTensorHandle sorted_sequence, double self, int32_t out_int32, int32_t right,
             const char** side, AtenTensorHandle* sorter, AtenTensorHandle* out) {
  return CallOp("searchsorted", SearchNumber, Returns(out), sorted_sequence, self, out_int32 != 0,
                right != 0, OptionalChoice{side}, sorter);
}

AOTI_SHIM_OP(aoti_torch_cpu_searchsorted_Tensor,
             "aten::searchsorted.Tensor(Tensor sorted_sequence, Tensor self, *, bool "
             "out_int32=False, bool right=False, str? side=None, Tensor? sorter=None) -> Tensor",
             AtenTensorHandle sorted_sequence, AtenTensorHandle self, int32_t out_int32,
             int32_t right, const char** side, AtenTensorHandle* sorter, AtenTensorHandle* out) {
  return CallOp("searchsorted", cpu::SearchSorted, Returns(out), sorted_sequence, self,
                out_int32 != 0, right != 0, OptionalChoice{side}, sorter);
}

}  // namespace aoti::shim
