// The one-dimensional transforms of Winograd's F(4, 3), on vectors of channels.
//
// They interpolate at 0, +-kNear, +-kFar and infinity. These points are exact in binary, and lose
// less to rounding than the textbook's +-1 and +-2. The weight's transform runs the most often, so
// the divisions that belong to it are left to the output's.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_CONV_KERNELS_WINOGRAD_TRANSFORMS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_CONV_KERNELS_WINOGRAD_TRANSFORMS_INL_H_
#undef AOTI_SHIM_CPU_CONV_KERNELS_WINOGRAD_TRANSFORMS_INL_H_
#else
#define AOTI_SHIM_CPU_CONV_KERNELS_WINOGRAD_TRANSFORMS_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "aoti_shim/cpu/conv/kernels/kernels.h"
#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE::conv {

inline constexpr int64_t kPoints = kWinogradTile + 2;
inline constexpr double kNear = 0.625;
inline constexpr double kFar = 1.5;

HWY_INLINE Vector Scale(double factor, Vector x) {
  return hn::Mul(hn::Set(kFloats, static_cast<float>(factor)), x);
}

// factor * x + y
HWY_INLINE Vector AddScaled(double factor, Vector x, Vector y) {
  return hn::MulAdd(hn::Set(kFloats, static_cast<float>(factor)), x, y);
}

// The filter g0 + g1 x + g2 x^2 at one of the points.
HWY_INLINE Vector TransformWeight(int64_t point, Vector g0, Vector g1, Vector g2) {
  if (point == 0) return g0;
  if (point == kPoints - 1) return g2;
  const double x = point <= 2 ? kNear : kFar;
  return AddScaled(point % 2 == 1 ? x : -x, g1, AddScaled(x * x, g2, g0));
}

HWY_INLINE void TransformInput(Vector (&d)[kPoints]) {
  constexpr double kNear2 = kNear * kNear;
  constexpr double kFar2 = kFar * kFar;
  const Vector near_even = AddScaled(-kFar2, d[2], d[4]);
  const Vector near_odd = AddScaled(-kFar2, d[1], d[3]);
  const Vector far_even = AddScaled(-kNear2, d[2], d[4]);
  const Vector far_odd = AddScaled(-kNear2, d[1], d[3]);
  d[0] = AddScaled(kNear2 * kFar2, d[0], AddScaled(-kNear2, d[2], near_even));
  d[5] = AddScaled(-kNear2, near_odd, AddScaled(-kFar2, d[3], d[5]));
  d[1] = AddScaled(kNear, near_odd, near_even);
  d[2] = AddScaled(-kNear, near_odd, near_even);
  d[3] = AddScaled(kFar, far_odd, far_even);
  d[4] = AddScaled(-kFar, far_odd, far_even);
}

inline constexpr double kGap = kFar * kFar - kNear * kNear;
// TransformOutput gives this many times the outputs. All its factors are then exact in binary. One
// that was rounded would err alike in every tile, and so would not average out in a pooling.
inline constexpr double kOutputGain = 2 * kNear * kNear * kFar * kFar * kGap;

// Leaves the outputs in the first kWinogradTile vectors.
HWY_INLINE void TransformOutput(Vector (&m)[kPoints]) {
  constexpr double kNear2 = kNear * kNear;
  constexpr double kFar2 = kFar * kFar;
  const Vector near_even = hn::Add(m[1], m[2]);
  const Vector near_odd = Scale(-kNear * kFar2, hn::Sub(m[1], m[2]));
  const Vector far_even = hn::Add(m[3], m[4]);
  const Vector far_odd = hn::Sub(m[3], m[4]);
  m[0] = AddScaled(-kFar2, near_even, AddScaled(2 * kGap, m[0], Scale(kNear2, far_even)));
  m[1] = AddScaled(kNear2 * kFar, far_odd, near_odd);
  m[2] = Scale(kNear2 * kFar2, hn::Sub(far_even, near_even));
  m[3] = AddScaled(kOutputGain, m[5],
                   AddScaled(kNear2 * kFar2 * kFar, far_odd, Scale(kNear2, near_odd)));
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE::conv
HWY_AFTER_NAMESPACE();

#endif
