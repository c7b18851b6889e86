// Arithmetic that compiled models leave to the runtime when a tensor is complex.

#include <optional>

#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/compare.h"
#include "aoti_shim/cpu/pointwise/complex.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cpu/pointwise/unary.h"
#include "aoti_shim/cpu/reduce/reduce.h"
#include "aoti_shim/cpu/shape/rearrange.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

// Computes what PyTorch only marks in a view, with the strides that the view would have.
template <auto kOperator>
shim::Tensor InsteadOfView(const shim::Tensor& self) {
  const shim::Tensor result = kOperator(self);
  return result.strides() == self.strides() ? result : cpu::CopyLike(self, result);
}

// The form of a reduction that has no `dim`.
template <auto kReduce>
shim::Tensor ReduceAll(const shim::Tensor& self, std::optional<DType> dtype) {
  return kReduce(self, std::nullopt, false, dtype);
}

shim::Tensor ProdAlong(const shim::Tensor& self, int64_t dim, bool keepdim,
                       std::optional<DType> dtype) {
  return cpu::Prod(self, shim::IntSpan(&dim, 1), keepdim, dtype);
}

}  // namespace

AOTI_ATEN_OPS(ops) {
  ops.Def<InsteadOfView<cpu::Conjugate>>("aten::_conj", "(Tensor(a) self) -> Tensor(a)");
  ops.Def<cpu::Conjugate>("aten::_conj_physical", "(Tensor self) -> Tensor");
  ops.Def<cpu::Conjugate>("aten::conj_physical", "(Tensor self) -> Tensor");
  ops.Def<InsteadOfView<cpu::Negate>>("aten::_neg_view", "(Tensor(a) self) -> Tensor(a)");
  ops.Def<cpu::Negate>("aten::neg", "(Tensor self) -> Tensor");
  ops.Def<cpu::Complex>("aten::complex", "(Tensor real, Tensor imag) -> Tensor");
  ops.Def<cpu::Real>("aten::real", "(Tensor(a) self) -> Tensor(a)");
  ops.Def<cpu::Imag>("aten::imag", "(Tensor(a) self) -> Tensor(a)");
  ops.Def<cpu::Divide>("aten::div.Tensor", "(Tensor self, Tensor other) -> Tensor");
  ops.Def<cpu::WithNumber<cpu::Divide>>("aten::div.Scalar",
                                        "(Tensor self, Scalar other) -> Tensor");
  ops.Def<cpu::WithNumber<cpu::Subtract, cpu::Number>>(
      "aten::sub.Scalar", "(Tensor self, Scalar other, Scalar alpha=1) -> Tensor");
  ops.Def<cpu::Equal>("aten::eq.Tensor", "(Tensor self, Tensor other) -> Tensor");
  ops.Def<cpu::WithNumber<cpu::Equal>>("aten::eq.Scalar", "(Tensor self, Scalar other) -> Tensor");
  ops.Def<cpu::NotEqual>("aten::ne.Tensor", "(Tensor self, Tensor other) -> Tensor");
  ops.Def<cpu::WithNumber<cpu::NotEqual>>("aten::ne.Scalar",
                                          "(Tensor self, Scalar other) -> Tensor");
  ops.Def<cpu::Where>("aten::where.self",
                      "(Tensor condition, Tensor self, Tensor other) -> Tensor");
  ops.Def<ReduceAll<cpu::Mean>>("aten::mean", "(Tensor self, *, ScalarType? dtype=None) -> Tensor");
  ops.Def<cpu::Mean>(
      "aten::mean.dim",
      "(Tensor self, int[1]? dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor");
  ops.Def<ReduceAll<cpu::Prod>>("aten::prod", "(Tensor self, *, ScalarType? dtype=None) -> Tensor");
  ops.Def<ProdAlong>(
      "aten::prod.dim_int",
      "(Tensor self, int dim, bool keepdim=False, *, ScalarType? dtype=None) -> Tensor");
  ops.Def<ReduceAll<cpu::Sum>>("aten::sum", "(Tensor self, *, ScalarType? dtype=None) -> Tensor");
}

}  // namespace aoti::proxy
