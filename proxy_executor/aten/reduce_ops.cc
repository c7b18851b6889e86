#include "aoti_shim/cpu/pointwise/unary.h"
#include "aoti_shim/cpu/reduce/composites.h"
#include "aoti_shim/cpu/reduce/extremes.h"
#include "aoti_shim/cpu/reduce/reduce.h"
#include "aoti_shim/cpu/reduce/spread.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

namespace cpu = shim::cpu;
using shim::Tensor;

using Axes = std::optional<shim::IntSpan>;

// The form of a reduction that has no `dim`.
template <auto kReduce>
Tensor ReduceAll(const Tensor& self, std::optional<DType> dtype) {
  return kReduce(self, std::nullopt, false, dtype);
}

Tensor ProdAlong(const Tensor& self, int64_t dim, bool keepdim, std::optional<DType> dtype) {
  return cpu::Prod(self, shim::IntSpan(&dim, 1), keepdim, dtype);
}

Tensor AnyAtAll(const Tensor& self) { return cpu::Any(self, std::nullopt, false); }

Tensor AnyAlong(const Tensor& self, int64_t dim, bool keepdim) {
  return cpu::Any(self, shim::IntSpan(&dim, 1), keepdim);
}

Tensor Largest(const Tensor& self) { return cpu::Amax(self, {}, false); }
Tensor Smallest(const Tensor& self) { return cpu::Amin(self, {}, false); }

Tensor Variance(const Tensor& self, Axes dims, std::optional<cpu::Number> correction,
                bool keepdim) {
  return cpu::VarianceAndMean(self, dims, correction, keepdim)[0];
}

Tensor VarianceByFlag(const Tensor& self, Axes dims, bool unbiased, bool keepdim) {
  return Variance(self, dims, unbiased ? 1 : 0, keepdim);
}

Tensor Deviation(const Tensor& self, Axes dims, std::optional<cpu::Number> correction,
                 bool keepdim) {
  return cpu::Sqrt(Variance(self, dims, correction, keepdim));
}

AOTI_ATEN_OPS(ops) {
  ops.Def("aten::amin", cpu::Amin, "(Tensor self, int[1] dim=[], bool keepdim=False) -> Tensor");
  ops.Def("aten::any", AnyAtAll, "(Tensor self) -> Tensor");
  ops.Def("aten::any.dim", AnyAlong, "(Tensor self, int dim, bool keepdim=False) -> Tensor");
  ops.Def("aten::any.dims", cpu::Any,
          "(Tensor self, int[]? dim=None, bool keepdim=False) -> Tensor");
  ops.Def("aten::argmax", cpu::Argmax,
          "(Tensor self, int? dim=None, bool keepdim=False) -> Tensor");
  ops.Def("aten::argmin", cpu::Argmin,
          "(Tensor self, int? dim=None, bool keepdim=False) -> Tensor");
  ops.Def("aten::hash_tensor", cpu::Hash,
          "(Tensor self, int[1] dim=[], *, bool keepdim=False, int mode=0) -> Tensor");
  ops.Def("aten::linalg_vector_norm", cpu::VectorNorm,
          "(Tensor self, Scalar ord=2, int[1]? dim=None, bool keepdim=False, *, ScalarType? "
          "dtype=None) -> Tensor");
  ops.Def("aten::logsumexp", cpu::LogSumExp,
          "(Tensor self, int[1] dim, bool keepdim=False) -> Tensor");
  ops.Def("aten::_weight_norm_interface", cpu::WeightNorm,
          "(Tensor v, Tensor g, int dim=0) -> (Tensor, Tensor)");
  ops.Def("aten::max", Largest, "(Tensor self) -> Tensor");
  ops.Def("aten::max.dim", cpu::MaxAlong,
          "(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)");
  ops.Def("aten::mean", ReduceAll<cpu::Mean>, "(Tensor self, *, ScalarType? dtype=None) -> Tensor");
  ops.Def("aten::mean.dim", cpu::Mean,
          "(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor");
  ops.Def("aten::min", Smallest, "(Tensor self) -> Tensor");
  ops.Def("aten::min.dim", cpu::MinAlong,
          "(Tensor self, int dim, bool keepdim=False) -> (Tensor values, Tensor indices)");
  ops.Def("aten::prod", ReduceAll<cpu::Prod>, "(Tensor self, *, ScalarType? dtype=None) -> Tensor");
  ops.Def("aten::prod.dim_int", ProdAlong,
          "(Tensor self, int dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor");
  ops.Def(
      "aten::std.correction", Deviation,
      "(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False) -> Tensor");
  ops.Def("aten::sum", ReduceAll<cpu::Sum>, "(Tensor self, *, ScalarType? dtype=None) -> Tensor");
  ops.Def("aten::sum.IntList_out", cpu::SumOut,
          "(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None, Tensor(a!) "
          "out) -> Tensor(a!)");
  ops.Def("aten::sum.dim_IntList", cpu::Sum,
          "(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor");
  ops.Def(
      "aten::var.correction", Variance,
      "(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False) -> Tensor");
  ops.Def("aten::var.dim", VarianceByFlag,
          "(Tensor self, int[1]? dim, bool unbiased=True, bool keepdim=False) -> Tensor");
  ops.Def("aten::var_mean.correction", cpu::VarianceAndMean,
          "(Tensor self, int[1]? dim=None, *, Scalar? correction=None, bool keepdim=False) -> "
          "(Tensor, Tensor)");
}

}  // namespace
}  // namespace aoti::proxy
