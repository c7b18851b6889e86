// Operators that make complex tensors, or take them apart.

#include <optional>

#include "aoti_shim/cpu/pointwise/complex.h"
#include "aoti_shim/cpu/pointwise/unary.h"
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

}  // namespace

AOTI_ATEN_OPS(ops) {
  ops.Def("aten::_conj", InsteadOfView<cpu::Conjugate>, "(Tensor(a) self) -> Tensor(a)");
  ops.Def("aten::_conj_physical", cpu::Conjugate, "(Tensor self) -> Tensor");
  ops.Def("aten::conj_physical", cpu::Conjugate, "(Tensor self) -> Tensor");
  ops.Def("aten::_neg_view", InsteadOfView<cpu::Negate>, "(Tensor(a) self) -> Tensor(a)");
  ops.Def("aten::complex", cpu::Complex, "(Tensor real, Tensor imag) -> Tensor");
  ops.Def("aten::real", cpu::Real, "(Tensor(a) self) -> Tensor(a)");
  ops.Def("aten::imag", cpu::Imag, "(Tensor(a) self) -> Tensor(a)");
}

}  // namespace aoti::proxy
