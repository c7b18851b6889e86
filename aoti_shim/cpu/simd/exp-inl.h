// The exponential function, as softmax and the activations need it.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_GEMM_EXP_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_GEMM_EXP_INL_H_
#undef AOTI_SHIM_CPU_GEMM_EXP_INL_H_
#else
#define AOTI_SHIM_CPU_GEMM_EXP_INL_H_
#endif

#include <hwy/highway.h>

#include <numbers>

#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {

// exp(x) for x <= 0, to about 3e-7, in half the instructions of a general one. NaN stays NaN.
// It is 0 below `least`, which must be -87 or more: arithmetic on subnormal numbers is very slow.
HWY_INLINE Vector ExpOfNonPositive(Vector x, float least) {
  // Adding this rounds to an integer, and leaves it in the low bits with the exponent's bias.
  const Vector rounder = hn::Set(kFloats, 0x1.8p23F + 127);
  const Vector biased = hn::MulAdd(x, hn::Set(kFloats, std::numbers::log2e_v<float>), rounder);
  const Vector exponent = hn::Sub(biased, rounder);
#if HWY_NATIVE_FMA
  const Vector rest = hn::NegMulAdd(exponent, hn::Set(kFloats, std::numbers::ln2_v<float>), x);
#else
  // The logarithm of 2 comes in two parts, so that the first product is exact.
  const Vector rest = hn::NegMulAdd(exponent, hn::Set(kFloats, -2.12194440e-4F),
                                    hn::NegMulAdd(exponent, hn::Set(kFloats, 0.693359375F), x));
#endif
  Vector series = hn::Set(kFloats, 1.0F / 720);
  AOTI_UNROLL
  for (const float coefficient : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    series = hn::MulAdd(series, rest, hn::Set(kFloats, coefficient));
  }
  const Vector power_of_two =
      hn::BitCast(kFloats, hn::ShiftLeft<23>(hn::BitCast(hn::RebindToUnsigned<Floats>(), biased)));
  return hn::IfThenZeroElse(hn::Lt(x, hn::Set(kFloats, least)), hn::Mul(series, power_of_two));
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
