#include "aoti_shim/cpu/pointwise/binary.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_OPS(ops) {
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
