#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {
namespace {

namespace cpu = shim::cpu;
using shim::Tensor;

Tensor Atan2Out(const Tensor& self, const Tensor& other, const Tensor& out) {
  cpu::WriteOut(out, cpu::Atan2(self, other));
  return out;
}

Tensor SubtractFrom(const Tensor& self, const Tensor& other, cpu::Number alpha) {
  return cpu::Subtract(other, self, alpha);
}

AOTI_ATEN_OPS(ops) {
  ops.Def("aten::bitwise_and.Tensor", cpu::BitwiseAnd, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::bitwise_and.Scalar", cpu::WithNumber<cpu::BitwiseAnd>,
          "(Tensor self, Scalar other) -> Tensor");
  ops.Def("aten::bitwise_or.Tensor", cpu::BitwiseOr, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::bitwise_or.Scalar", cpu::WithNumber<cpu::BitwiseOr>,
          "(Tensor self, Scalar other) -> Tensor");
  ops.Def("aten::bitwise_xor.Tensor", cpu::BitwiseXor, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::bitwise_xor.Scalar", cpu::WithNumber<cpu::BitwiseXor>,
          "(Tensor self, Scalar other) -> Tensor");
  ops.Def("aten::div.Tensor", cpu::Divide, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::div.Scalar", cpu::WithNumber<cpu::Divide>,
          "(Tensor self, Scalar other) -> Tensor");
  ops.Def("aten::fmod.Tensor", cpu::Fmod, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::fmod.Scalar", cpu::WithNumber<cpu::Fmod>, "(Tensor self, Scalar other) -> Tensor");
  ops.Def("aten::remainder.Tensor", cpu::Remainder, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::remainder.Scalar", cpu::WithNumber<cpu::Remainder>,
          "(Tensor self, Scalar other) -> Tensor");
  ops.Def("aten::addcdiv", cpu::AddQuotient,
          "(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor");
  ops.Def("aten::addcmul", cpu::AddProduct,
          "(Tensor self, Tensor tensor1, Tensor tensor2, *, Scalar value=1) -> Tensor");
  ops.Def("aten::atan2", cpu::Atan2, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::atan2.out", Atan2Out,
          "(Tensor self, Tensor other, *, Tensor(a!) out) -> Tensor(a!)");
  ops.Def("aten::bitwise_left_shift.Tensor", cpu::BitwiseLeftShift,
          "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::bitwise_right_shift.Tensor", cpu::BitwiseRightShift,
          "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::div.Tensor_mode", cpu::DivideRounding,
          "(Tensor self, Tensor other, *, str? rounding_mode) -> Tensor");
  ops.Def("aten::div.Scalar_mode",
          cpu::WithNumber<cpu::DivideRounding, std::optional<std::string_view>>,
          "(Tensor self, Scalar other, *, str? rounding_mode) -> Tensor");
  ops.Def("aten::floor_divide", cpu::FloorDivide, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::ldexp.Tensor", cpu::Ldexp, "(Tensor self, Tensor other) -> Tensor");
  ops.Def("aten::rsub.Tensor", SubtractFrom,
          "(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor");
  ops.Def("aten::rsub.Scalar", cpu::WithNumber<SubtractFrom, cpu::Number>,
          "(Tensor self, Scalar other, Scalar alpha=1) -> Tensor");
  ops.Def("aten::sub.Tensor", cpu::Subtract,
          "(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor");
  ops.Def("aten::sub.Scalar", cpu::WithNumber<cpu::Subtract, cpu::Number>,
          "(Tensor self, Scalar other, Scalar alpha=1) -> Tensor");
  ops.Def("aten::subtract.Tensor", cpu::Subtract,
          "(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor");
}

}  // namespace
}  // namespace aoti::proxy
