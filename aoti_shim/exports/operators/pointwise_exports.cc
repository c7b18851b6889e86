// Pointwise operators, which compiled models call mostly for complex tensors.

#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/complex.h"
#include "aoti_shim/cpu/pointwise/map.h"
#include "aoti_shim/cpu/pointwise/power.h"
#include "aoti_shim/cpu/pointwise/unary.h"
#include "aoti_shim/exports/operators/operand_arguments.h"

namespace aoti::shim {

AOTI_SHIM_OP(aoti_torch_cpu_abs, "aten::abs(Tensor self) -> Tensor", AtenTensorHandle self,
             AtenTensorHandle* out) {
  return CallOp("abs", cpu::Abs, Returns(out), self);
}

AOTI_SHIM_OP(aoti_torch_cpu_angle, "aten::angle(Tensor self) -> Tensor", AtenTensorHandle self,
             AtenTensorHandle* out) {
  return CallOp("angle", cpu::Angle, Returns(out), self);
}

AOTI_SHIM_OP(aoti_torch_cpu_polar, "aten::polar(Tensor abs, Tensor angle) -> Tensor",
             AtenTensorHandle abs, AtenTensorHandle angle, AtenTensorHandle* out) {
  return CallOp("polar", cpu::Polar, Returns(out), abs, angle);
}

AOTI_SHIM_OP(aoti_torch_cpu_gcd, "aten::gcd(Tensor self, Tensor other) -> Tensor",
             AtenTensorHandle self, AtenTensorHandle other, AtenTensorHandle* out) {
  return CallOp("gcd", cpu::Gcd, Returns(out), self, other);
}

AOTI_SHIM_OP(aoti_torch_cpu_add_Scalar,
             "aten::add.Scalar(Tensor self, Scalar other, Scalar alpha=1) -> Tensor",
             AtenTensorHandle self, double other, double alpha, AtenTensorHandle* out) {
  return CallOp("add", cpu::WithNumber<cpu::Add, cpu::Number>, Returns(out), self, other,
                Alpha{alpha});
}

AOTI_SHIM_OP(aoti_torch_cpu_add_Tensor,
             "aten::add.Tensor(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor",
             AtenTensorHandle self, AtenTensorHandle other, double alpha, AtenTensorHandle* out) {
  return CallOp("add", cpu::Add, Returns(out), self, other, Alpha{alpha});
}

AOTI_SHIM_OP(aoti_torch_cpu_mul_Scalar, "aten::mul.Scalar(Tensor self, Scalar other) -> Tensor",
             AtenTensorHandle self, double other, AtenTensorHandle* out) {
  return CallOp("mul", cpu::WithNumber<cpu::Multiply>, Returns(out), self, other);
}

AOTI_SHIM_OP(aoti_torch_cpu_mul_Tensor, "aten::mul.Tensor(Tensor self, Tensor other) -> Tensor",
             AtenTensorHandle self, AtenTensorHandle other, AtenTensorHandle* out) {
  return CallOp("mul", cpu::Multiply, Returns(out), self, other);
}

AOTI_SHIM_OP(aoti_torch_cpu_pow_Scalar, "aten::pow.Scalar(Scalar self, Tensor exponent) -> Tensor",
             double self, AtenTensorHandle exponent, AtenTensorHandle* out) {
  return CallOp("pow", cpu::PowerOfNumber, Returns(out), self, exponent);
}

AOTI_SHIM_OP(aoti_torch_cpu_pow_Tensor_Scalar,
             "aten::pow.Tensor_Scalar(Tensor self, Scalar exponent) -> Tensor",
             AtenTensorHandle self, double exponent, AtenTensorHandle* out) {
  return CallOp("pow", cpu::PowerOfTensor, Returns(out), self, exponent);
}

AOTI_SHIM_OP(aoti_torch_cpu_pow_Tensor_Tensor,
             "aten::pow.Tensor_Tensor(Tensor self, Tensor exponent) -> Tensor",
             AtenTensorHandle self, AtenTensorHandle exponent, AtenTensorHandle* out) {
  return CallOp("pow", cpu::Power, Returns(out), self, exponent);
}

}  // namespace aoti::shim
