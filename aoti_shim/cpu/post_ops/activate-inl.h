// Applies a fused activation: in registers if it is a clamp, and otherwise afterwards.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_POST_OPS_ACTIVATE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_POST_OPS_ACTIVATE_INL_H_
#undef AOTI_SHIM_CPU_POST_OPS_ACTIVATE_INL_H_
#else
#define AOTI_SHIM_CPU_POST_OPS_ACTIVATE_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <limits>

#include "aoti_shim/cpu/post_ops/activation.h"
#include "aoti_shim/cpu/post_ops/post_op_kernel.h"
#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {

struct Clamp {
  // Does nothing unless `activation` is a clamp.
  static Clamp Of(Activation activation) {
    if (activation.kind == Activation::Kind::kRelu) return {true, 0};
    if (activation.kind != Activation::Kind::kHardtanh) return {};
    return {true, activation.alpha, activation.beta};
  }

  // Keeps a NaN: x86's minimum and maximum return their second operand then.
  HWY_INLINE Vector operator()(Vector x) const {
    const Vector clamped = hn::Min(hn::Set(kFloats, high), hn::Max(hn::Set(kFloats, low), x));
    return HWY_ARCH_X86 ? clamped : hn::IfThenElse(hn::IsNaN(x), x, clamped);
  }

  bool active = false;
  float low = -std::numeric_limits<float>::infinity();
  float high = std::numeric_limits<float>::infinity();
};

// Applies an activation that Clamp does not to `rows` rows of `cols` values.
inline void ActivateUnlessClamp(Activation activation, float* values, int64_t rows, int64_t cols,
                                int64_t stride) {
  if (activation.kind == Activation::Kind::kNone || Clamp::Of(activation).active) return;
  const int64_t run = cols == stride ? rows : 1;
  for (int64_t row = 0; row < rows; row += run) {
    ApplyToRow(values + row * stride, nullptr, 0, run * cols, Binary::kNone, activation);
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
