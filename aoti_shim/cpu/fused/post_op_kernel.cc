#include "aoti_shim/cpu/fused/post_op_kernel.h"

#include <cstdint>
#include <numbers>

// clang-format off
#include "aoti_shim/cpu/gemm/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/fused/post_op_kernel.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

#include "aoti_shim/cpu/gemm/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace {

HWY_INLINE Vector All(float value) { return hn::Set(kFloats, value); }

// Unlike the processor's minimum and maximum, these keep a NaN.
HWY_INLINE Vector AtLeast(Vector x, float low) {
  return hn::IfThenElse(hn::Lt(x, All(low)), All(low), x);
}

HWY_INLINE Vector AtMost(Vector x, float high) {
  return hn::IfThenElse(hn::Gt(x, All(high)), All(high), x);
}

// exp(x) for x <= 0. It is zero where the result would be subnormal, which is slow to compute.
HWY_INLINE Vector Decay(Vector x) {
  constexpr float kLeast = -87;
  return hn::IfThenZeroElse(hn::Lt(x, All(kLeast)), hn::Exp(kFloats, AtLeast(x, kLeast)));
}

HWY_INLINE Vector Sigmoid(Vector x) {
  const Vector decay = Decay(hn::Neg(hn::Abs(x)));
  return hn::Div(hn::IfThenElse(hn::Lt(x, All(0)), decay, All(1)), hn::Add(All(1), decay));
}

HWY_INLINE Vector Hardsigmoid(Vector x) {
  return AtMost(AtLeast(hn::MulAdd(x, All(1.0F / 6), All(0.5F)), 0), 1);
}

// The standard normal distribution, within 1e-7 (Abramowitz and Stegun, 7.1.26).
HWY_INLINE Vector NormalCdf(Vector x) {
  const Vector z = hn::Mul(hn::Abs(x), All(std::numbers::sqrt2_v<float> / 2));
  const Vector t = hn::Div(All(1), hn::MulAdd(z, All(0.3275911F), All(1)));
  Vector series = hn::MulAdd(t, All(1.061405429F), All(-1.453152027F));
  series = hn::MulAdd(t, series, All(1.421413741F));
  series = hn::MulAdd(t, series, All(-0.284496736F));
  series = hn::MulAdd(t, series, All(0.254829592F));
  const Vector tail =
      hn::Mul(hn::Mul(series, hn::Mul(t, All(0.5F))), Decay(hn::Neg(hn::Mul(z, z))));
  return hn::IfThenElse(hn::Lt(x, All(0)), tail, hn::Sub(All(1), tail));
}

// Uses (1 + tanh(y)) / 2 = sigmoid(2 y).
HWY_INLINE Vector GeluTanh(Vector x) {
  constexpr float kScale = 2 * std::numbers::sqrt2_v<float> * std::numbers::inv_sqrtpi_v<float>;
  const Vector factor = hn::MulAdd(hn::Mul(x, x), All(0.044715F * kScale), All(kScale));
  return hn::Mul(x, Sigmoid(hn::Mul(x, factor)));
}

HWY_INLINE Vector Activate(Vector x, Activation activation) {
  using enum Activation::Kind;
  switch (activation.kind) {
    case kNone:
      break;
    case kRelu:
      return AtLeast(x, 0);
    case kLeakyRelu:
      return hn::IfThenElse(hn::Gt(x, All(0)), x, hn::Mul(x, All(activation.alpha)));
    case kHardtanh:
      return AtMost(AtLeast(x, activation.alpha), activation.beta);
    case kHardsigmoid:
      return Hardsigmoid(x);
    case kHardswish:
      return hn::Mul(x, Hardsigmoid(x));
    case kSigmoid:
      return hn::IfThenElse(hn::IsNaN(x), x, Sigmoid(x));
    case kSwish:
      return hn::Mul(x, Sigmoid(x));
    case kTanh:
      return hn::IfThenElse(hn::IsNaN(x), x, hn::Tanh(kFloats, x));
    case kGelu:
      return hn::Mul(x, NormalCdf(x));
    case kGeluTanh:
      return GeluTanh(x);
  }
  return x;
}

HWY_INLINE Vector Combine(Vector x, Vector other, Binary binary) {
  if (binary == Binary::kAdd) return hn::Add(x, other);
  if (binary == Binary::kSub) return hn::Sub(x, other);
  return binary == Binary::kMul ? hn::Mul(x, other) : hn::Div(x, other);
}

}  // namespace

void ApplyToRow(float* values, const float* other, int64_t other_stride, int64_t count,
                Binary binary, Activation activation) {
  for (int64_t i = 0; i < count; i += kLanes) {
    Vector x = LoadUpTo(values + i, count - i);
    if (binary != Binary::kNone) {
      x = Combine(x, LoadStrided(other + i * other_stride, other_stride, count - i), binary);
    }
    StoreUpTo(Activate(x, activation), values + i, count - i);
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(ApplyToRow);

void ApplyToRow(float* values, const float* other, int64_t other_stride, int64_t count,
                Binary binary, Activation activation) {
  HWY_DYNAMIC_DISPATCH(ApplyToRow)(values, other, other_stride, count, binary, activation);
}

}  // namespace aoti::shim::cpu
#endif
