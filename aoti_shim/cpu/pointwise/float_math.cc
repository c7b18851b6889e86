#include "aoti_shim/cpu/pointwise/float_math.h"

#include <algorithm>
#include <limits>
#include <numbers>

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/pointwise/float_math.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
#include <hwy/contrib/math/math-inl.h>
// clang-format on

#include "aoti_shim/cpu/simd/exp-inl.h"
#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();
constexpr float kHuge = 1e18F;  // Its square is finite.
constexpr float kTiny = std::numeric_limits<float>::min();
constexpr float kAngle = 1000;

HWY_INLINE Vector All(float value) { return hn::Set(kFloats, value); }

template <auto kFunction>
Vector WithTag(Vector x) {
  return kFunction(kFloats, x);
}

Vector Ceil(Vector x) { return hn::Ceil(x); }
Vector Floor(Vector x) { return hn::Floor(x); }
Vector Round(Vector x) { return hn::Round(x); }
Vector Sqrt(Vector x) { return hn::Sqrt(x); }
Vector Trunc(Vector x) { return hn::Trunc(x); }

Vector Cosh(Vector x) {
  const Vector power = hn::Exp(kFloats, x);
  return hn::Mul(hn::Add(power, hn::Div(All(1), power)), All(0.5F));
}

Vector Tan(Vector x) { return hn::Div(hn::Sin(kFloats, x), hn::Cos(kFloats, x)); }

// Its Taylor series near 0, and elsewhere formula 7.1.26 of Abramowitz and Stegun.
Vector Erf(Vector x) {
  const Vector square = hn::Mul(x, x);
  Vector near = All(1.0F / 9360);
  AOTI_UNROLL
  for (const float term : {-1.0F / 1320, 1.0F / 216, -1.0F / 42, 0.1F, -1.0F / 3, 1.0F}) {
    near = hn::MulAdd(near, square, All(term));
  }
  near = hn::Mul(hn::Mul(near, x), All(2 * std::numbers::inv_sqrtpi_v<float>));
  const Vector t = hn::Div(All(1), hn::MulAdd(hn::Abs(x), All(0.3275911F), All(1)));
  Vector series = All(1.061405429F);
  AOTI_UNROLL
  for (const float term : {-1.453152027F, 1.421413741F, -0.284496736F, 0.254829592F, 0.0F}) {
    series = hn::MulAdd(series, t, All(term));
  }
  const Vector far = hn::NegMulAdd(series, ExpOfNonPositive(hn::Neg(square), -30), All(1));
  return hn::IfThenElse(hn::Lt(square, All(0.36F)), near, hn::CopySignToAbs(far, x));
}

// A function's vector code, and where that holds.
struct Approximation {
  float low;
  float high;
  Vector (*of)(Vector x);
};

// They are called through pointers, as one loop for them all keeps the library small.
Approximation ApproximationOf(MathFunction function) {
  using enum MathFunction;
  switch (function) {
    case kAcos:
      return {-1, 1, WithTag<hn::Acos<Floats, Vector>>};
    case kAcosh:
      return {1, kHuge, WithTag<hn::Acosh<Floats, Vector>>};
    case kAsin:
      return {-1, 1, WithTag<hn::Asin<Floats, Vector>>};
    case kAsinh:
      return {-kHuge, kHuge, WithTag<hn::Asinh<Floats, Vector>>};
    case kAtan:
      return {-kHuge, kHuge, WithTag<hn::Atan<Floats, Vector>>};
    case kAtanh:
      return {-0.9999F, 0.9999F, WithTag<hn::Atanh<Floats, Vector>>};
    case kCeil:
      return {-kInfinity, kInfinity, Ceil};
    case kCos:
      return {-kAngle, kAngle, WithTag<hn::Cos<Floats, Vector>>};
    case kCosh:
      return {-80, 80, Cosh};
    case kErf:
      return {-kHuge, kHuge, Erf};
    case kExp:
      return {-kInfinity, 88, WithTag<hn::Exp<Floats, Vector>>};
    case kExp2:
      return {-125, 127, WithTag<hn::Exp2<Floats, Vector>>};
    case kExpm1:
      return {-80, 88, WithTag<hn::Expm1<Floats, Vector>>};
    case kFloor:
      return {-kInfinity, kInfinity, Floor};
    case kLog:
      return {kTiny, kHuge, WithTag<hn::Log<Floats, Vector>>};
    case kLog10:
      return {kTiny, kHuge, WithTag<hn::Log10<Floats, Vector>>};
    case kLog1p:
      return {-0.9999F, kHuge, WithTag<hn::Log1p<Floats, Vector>>};
    case kLog2:
      return {kTiny, kHuge, WithTag<hn::Log2<Floats, Vector>>};
    case kRound:
      return {-kInfinity, kInfinity, Round};
    case kSin:
      return {-kAngle, kAngle, WithTag<hn::Sin<Floats, Vector>>};
    case kSinh:
      return {-80, 80, WithTag<hn::Sinh<Floats, Vector>>};
    case kSqrt:
      return {-kInfinity, kInfinity, Sqrt};
    case kTan:
      return {-kAngle, kAngle, Tan};
    case kTanh:
      return {-kHuge, kHuge, WithTag<hn::Tanh<Floats, Vector>>};
    case kTrunc:
      return {-kInfinity, kInfinity, Trunc};
  }
  return {};
}

void ApplyToFloats(MathFunction function, float (*exact)(float), const float* in, float* out,
                   int64_t count) {
  const Approximation approximation = ApproximationOf(function);
  for (int64_t i = 0; i < count; i += kLanes) {
    const Vector x = count - i >= kLanes ? hn::LoadU(kFloats, in + i)
                                         : hn::LoadNOr(All(in[i]), kFloats, in + i, count - i);
    const auto holds =
        hn::And(hn::Ge(x, All(approximation.low)), hn::Le(x, All(approximation.high)));
    if (HWY_LIKELY(hn::AllTrue(kFloats, holds))) {
      StoreUpTo(approximation.of(x), out + i, count - i);
    } else {
      std::transform(in + i, in + std::min(count, i + kLanes), out + i, exact);
    }
  }
}

// `whole` is a / b, rounded and then truncated. It can be one too large, and a fused multiply and
// add gives the rest exactly either way.
Vector FinishDivision(Division division, Vector a, Vector b, Vector whole) {
  const auto opposes = [](Vector rest, Vector other) {
    return hn::And(hn::Ne(rest, All(0)), hn::IsNegative(hn::Xor(rest, other)));
  };
  Vector rest = hn::NegMulAdd(whole, b, a);
  const auto is_over = opposes(rest, a);
  rest = hn::CopySign(hn::MaskedAddOr(rest, is_over, rest, hn::CopySign(b, a)), a);
  if (division == Division::kTruncatedRest) return rest;
  if (division == Division::kFlooredRest) return hn::MaskedAddOr(rest, opposes(rest, b), rest, b);
  whole = hn::CopySign(hn::MaskedSubOr(whole, is_over, whole, hn::CopySign(All(1), whole)), whole);
  return hn::MaskedSubOr(whole, opposes(rest, b), whole, All(1));
}

void DivideFloats(Division division, float (*exact)(float, float), const float* a, const float* b,
                  float* out, int64_t count) {
  for (int64_t i = 0; i < count; i += kLanes) {
    if (HWY_NATIVE_FMA != 0 && count - i >= kLanes) {
      const Vector x = hn::LoadU(kFloats, a + i);
      const Vector y = hn::LoadU(kFloats, b + i);
      const Vector whole = hn::Trunc(hn::Div(x, y));
      if (hn::AllTrue(kFloats, hn::And(hn::Lt(hn::Abs(whole), All(0x1p21F)),
                                       hn::Lt(hn::Abs(y), All(kHuge))))) {
        hn::StoreU(FinishDivision(division, x, y, whole), kFloats, out + i);
        continue;
      }
    }
    std::transform(a + i, a + std::min(count, i + kLanes), b + i, out + i, exact);
  }
}

}  // namespace
}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(ApplyToFloats);
HWY_EXPORT(DivideFloats);

void DivideFloats(Division division, float (*exact)(float, float), const float* a, const float* b,
                  float* out, int64_t count) {
  HWY_DYNAMIC_DISPATCH(DivideFloats)(division, exact, a, b, out, count);
}

void ApplyToFloats(MathFunction function, float (*exact)(float), const float* in, float* out,
                   int64_t count) {
  HWY_DYNAMIC_DISPATCH(ApplyToFloats)(function, exact, in, out, count);
}

}  // namespace aoti::shim::cpu
#endif
