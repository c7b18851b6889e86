#include "aoti_shim/cpu/pointwise/unary.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

namespace cpu = shim::cpu;

AOTI_ATEN_OPS(ops) {
  ops.Def("aten::acos", cpu::Acos, "(Tensor self) -> Tensor");
  ops.Def("aten::acosh", cpu::Acosh, "(Tensor self) -> Tensor");
  ops.Def("aten::asin", cpu::Asin, "(Tensor self) -> Tensor");
  ops.Def("aten::asinh", cpu::Asinh, "(Tensor self) -> Tensor");
  ops.Def("aten::atan", cpu::Atan, "(Tensor self) -> Tensor");
  ops.Def("aten::atanh", cpu::Atanh, "(Tensor self) -> Tensor");
  ops.Def("aten::ceil", cpu::Ceil, "(Tensor self) -> Tensor");
  ops.Def("aten::cos", cpu::Cos, "(Tensor self) -> Tensor");
  ops.Def("aten::cosh", cpu::Cosh, "(Tensor self) -> Tensor");
  ops.Def("aten::erf", cpu::Erf, "(Tensor self) -> Tensor");
  ops.Def("aten::exp", cpu::Exp, "(Tensor self) -> Tensor");
  ops.Def("aten::exp2", cpu::Exp2, "(Tensor self) -> Tensor");
  ops.Def("aten::expm1", cpu::Expm1, "(Tensor self) -> Tensor");
  ops.Def("aten::floor", cpu::Floor, "(Tensor self) -> Tensor");
  ops.Def("aten::log", cpu::Log, "(Tensor self) -> Tensor");
  ops.Def("aten::log10", cpu::Log10, "(Tensor self) -> Tensor");
  ops.Def("aten::log1p", cpu::Log1p, "(Tensor self) -> Tensor");
  ops.Def("aten::log2", cpu::Log2, "(Tensor self) -> Tensor");
  ops.Def("aten::reciprocal", cpu::Reciprocal, "(Tensor self) -> Tensor");
  ops.Def("aten::round", cpu::Round, "(Tensor self) -> Tensor");
  ops.Def("aten::sign", cpu::Sign, "(Tensor self) -> Tensor");
  ops.Def("aten::sin", cpu::Sin, "(Tensor self) -> Tensor");
  ops.Def("aten::sinh", cpu::Sinh, "(Tensor self) -> Tensor");
  ops.Def("aten::sqrt", cpu::Sqrt, "(Tensor self) -> Tensor");
  ops.Def("aten::tan", cpu::Tan, "(Tensor self) -> Tensor");
  ops.Def("aten::tanh", cpu::Tanh, "(Tensor self) -> Tensor");
  ops.Def("aten::trunc", cpu::Trunc, "(Tensor self) -> Tensor");
  ops.Def("aten::bitwise_not", cpu::BitwiseNot, "(Tensor self) -> Tensor");
  ops.Def("aten::neg", cpu::Negate, "(Tensor self) -> Tensor");
  ops.Def("aten::rsqrt", cpu::ReciprocalSqrt, "(Tensor self) -> Tensor");
}

}  // namespace
}  // namespace aoti::proxy
