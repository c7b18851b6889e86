#include "aoti_shim/cpu/pointwise/compare.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

namespace cpu = shim::cpu;
using shim::Tensor;

Tensor ClampMin(const Tensor& self, cpu::Number min) {
  return cpu::ClampToNumbers(self, min, std::nullopt);
}
Tensor ClampMax(const Tensor& self, cpu::Number max) {
  return cpu::ClampToNumbers(self, std::nullopt, max);
}

Tensor FillWithNumber(const Tensor& self, const Tensor& mask, cpu::Number value) {
  return cpu::MaskedFill(self, mask, value.ToTensor(self.dtype()));
}

AOTI_ATEN_OPS(ops) {
  ops.Def("aten::eq.Tensor", cpu::Equal, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::eq.Scalar", cpu::WithNumber<cpu::Equal>, "(Tensor self, Scalar other) -> Tensor");
  ops.Def("aten::ne.Tensor", cpu::NotEqual, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::ne.Scalar", cpu::WithNumber<cpu::NotEqual>,
          "(Tensor self, Scalar other) -> Tensor");
  ops.Def("aten::lt.Tensor", cpu::Less, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::lt.Scalar", cpu::WithNumber<cpu::Less>, "(Tensor self, Scalar other) -> Tensor");
  ops.Def("aten::le.Tensor", cpu::LessOrEqual, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::le.Scalar", cpu::WithNumber<cpu::LessOrEqual>,
          "(Tensor self, Scalar other) -> Tensor");
  ops.Def("aten::gt.Tensor", cpu::Greater, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::gt.Scalar", cpu::WithNumber<cpu::Greater>,
          "(Tensor self, Scalar other) -> Tensor");
  ops.Def("aten::ge.Tensor", cpu::GreaterOrEqual, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::ge.Scalar", cpu::WithNumber<cpu::GreaterOrEqual>,
          "(Tensor self, Scalar other) -> Tensor");
  ops.Def("aten::clamp", cpu::ClampToNumbers,
          "(Tensor self, Scalar? min=None, Scalar? max=None) -> Tensor");
  ops.Def("aten::clamp.Tensor", cpu::Clamp,
          "(Tensor self, Tensor? min=None, Tensor? max=None) -> Tensor");
  ops.Def("aten::clamp_max", ClampMax, "(Tensor self, Scalar max) -> Tensor");
  ops.Def("aten::clamp_min", ClampMin, "(Tensor self, Scalar min) -> Tensor");
  ops.Def("aten::clamp_max.Tensor", cpu::Minimum, "(Tensor self, Tensor max) -> Tensor");
  ops.Def("aten::clamp_min.Tensor", cpu::Maximum, "(Tensor self, Tensor min) -> Tensor");
  ops.Def("aten::nan_to_num", cpu::NanToNumber,
          "(Tensor self, float? nan=None, float? posinf=None, float? neginf=None) -> Tensor");
  ops.Def("aten::isinf", cpu::IsInfinite, "(Tensor self) -> Tensor");
  ops.Def("aten::isnan", cpu::IsNan, "(Tensor self) -> Tensor");
  ops.Def("aten::logical_and", cpu::LogicalAnd, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::logical_not", cpu::LogicalNot, "(Tensor self) -> Tensor");
  ops.Def("aten::logical_or", cpu::LogicalOr, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::logical_xor", cpu::LogicalXor, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::masked_fill.Scalar", FillWithNumber,
          "(Tensor self, Tensor mask, Scalar value) -> Tensor");
  ops.Def("aten::masked_fill.Tensor", cpu::MaskedFill,
          "(Tensor self, Tensor mask, Tensor value) -> Tensor");
  ops.Def("aten::maximum", cpu::Maximum, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::minimum", cpu::Minimum, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::where.self", cpu::Where,
          "(Tensor condition, Tensor self, Tensor other) -> Tensor");
}

}  // namespace
}  // namespace aoti::proxy
