#include "aoti_shim/cpu/pointwise/binary.h"
#include "aoti_shim/cpu/pointwise/unary.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_OPS(ops) {
  ops.Def<cpu::Cos>("aten::cos", "(Tensor self) -> Tensor");
  ops.Def<cpu::Exp>("aten::exp", "(Tensor self) -> Tensor");
  ops.Def<cpu::Log>("aten::log", "(Tensor self) -> Tensor");
  ops.Def<cpu::Reciprocal>("aten::reciprocal", "(Tensor self) -> Tensor");
  ops.Def<cpu::ReciprocalSqrt>("aten::rsqrt", "(Tensor self) -> Tensor");
  ops.Def<cpu::Sigmoid>("aten::sigmoid", "(Tensor self) -> Tensor");
  ops.Def<cpu::Sin>("aten::sin", "(Tensor self) -> Tensor");
  ops.Def<cpu::Sqrt>("aten::sqrt", "(Tensor self) -> Tensor");
  ops.Def<cpu::Tanh>("aten::tanh", "(Tensor self) -> Tensor");
  ops.Def<cpu::BitwiseAnd>("aten::bitwise_and.Tensor", "(Tensor self, Tensor other) -> Tensor");
  ops.Def<cpu::BitwiseLeftShift>("aten::bitwise_left_shift.Tensor",
                                 "(Tensor self, Tensor other) -> Tensor");
  ops.Def<cpu::BitwiseOr>("aten::bitwise_or.Tensor", "(Tensor self, Tensor other) -> Tensor");
  ops.Def<cpu::BitwiseRightShift>("aten::bitwise_right_shift.Tensor",
                                  "(Tensor self, Tensor other) -> Tensor");
  ops.Def<cpu::FloorDivide>("aten::floor_divide", "(Tensor self, Tensor other) -> Tensor");
  ops.Def<cpu::Subtract>("aten::sub.Tensor",
                         "(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor");
  ops.Def<cpu::Subtract>("aten::subtract.Tensor",
                         "(Tensor self, Tensor other, *, Scalar alpha=1) -> Tensor");
}

}  // namespace aoti::proxy
