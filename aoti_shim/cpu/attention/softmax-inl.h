// Softmax over attention scores, where lanes hold either queries or keys.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_ATTENTION_SOFTMAX_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_ATTENTION_SOFTMAX_INL_H_
#undef AOTI_SHIM_CPU_ATTENTION_SOFTMAX_INL_H_
#else
#define AOTI_SHIM_CPU_ATTENTION_SOFTMAX_INL_H_
#endif

#include <hwy/contrib/math/math-inl.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>

#include "aoti_shim/cpu/simd/exp-inl.h"
#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {

inline constexpr float kMinusInfinity = -std::numeric_limits<float>::infinity();

// Weights too small to matter become 0, so that their products are not subnormal.
HWY_INLINE Vector Weight(Vector x) { return ExpOfNonPositive(x, -64); }

// What to subtract from scores whose maximum is `max`.
HWY_INLINE Vector Shift(Vector max) {
  return hn::IfThenZeroElse(hn::Eq(max, hn::Set(kFloats, kMinusInfinity)), max);
}

// The running softmax of one vector of queries.
class OnlineSoftmax {
 public:
  // Turns `keys` vectors of scores, `stride` apart, into weights. Returns the
  // factor that brings all earlier weights to their scale.
  Vector Absorb(float* scores, int64_t keys, int64_t stride) {
    const Vector old_max = hn::Load(kFloats, max_);
    Vector max = old_max;
    Vector other_max = old_max;
    for (int64_t key = 0; key < keys; key += 2) {
      max = hn::Max(max, hn::Load(kFloats, scores + key * stride));
      other_max =
          hn::Max(other_max, hn::Load(kFloats, scores + std::min(key + 1, keys - 1) * stride));
    }
    max = hn::Max(max, other_max);
    const Vector shift = Shift(max);
    const Vector decay = Weight(hn::Sub(old_max, shift));
    Vector sum = hn::Mul(hn::Load(kFloats, sum_), decay);
    for (int64_t key = 0; key < keys; ++key) {
      const Vector weight = Weight(hn::Sub(hn::Load(kFloats, scores + key * stride), shift));
      hn::Store(weight, kFloats, scores + key * stride);
      sum = hn::Add(sum, weight);
    }
    hn::Store(max, kFloats, max_);
    hn::Store(sum, kFloats, sum_);
    return decay;
  }

  void Reset() {
    hn::Store(hn::Set(kFloats, kMinusInfinity), kFloats, max_);
    hn::Store(hn::Zero(kFloats), kFloats, sum_);
  }

  // The total weight, or 1 where there is none.
  Vector Total() const {
    const Vector sum = hn::Load(kFloats, sum_);
    return hn::IfThenElse(hn::Eq(sum, hn::Zero(kFloats)), hn::Set(kFloats, 1.0F), sum);
  }

  Vector LogSumExp() const {
    const Vector total = Total();
    return hn::IfThenElse(hn::IsNaN(total), total,
                          hn::Add(Shift(hn::Load(kFloats, max_)), hn::Log(kFloats, total)));
  }

 private:
  HWY_ALIGN float max_[kLanes];
  HWY_ALIGN float sum_[kLanes];
};

struct RowTotal {
  float weight;  // 1 where there is none.
  float logsumexp;
};

// Turns one query's aligned scores, a whole number of vectors, into weights.
inline RowTotal WeighRow(float* scores, int64_t count) {
  Vector max = hn::Set(kFloats, kMinusInfinity);
  for (int64_t key = 0; key < count; key += kLanes) {
    max = hn::Max(max, hn::Load(kFloats, scores + key));
  }
  const Vector shift = Shift(hn::MaxOfLanes(kFloats, max));
  Vector sum = hn::Zero(kFloats);
  for (int64_t key = 0; key < count; key += kLanes) {
    const Vector weight = Weight(hn::Sub(hn::Load(kFloats, scores + key), shift));
    hn::Store(weight, kFloats, scores + key);
    sum = hn::Add(sum, weight);
  }
  float total = hn::ReduceSum(kFloats, sum);
  if (total == 0) total = 1;
  return {total, hn::GetLane(shift) + std::log(total)};
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
