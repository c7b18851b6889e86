#include "aoti_shim/cpu/attention/score_gradient.h"

#include <cmath>

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/attention/score_gradient.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

#include "aoti_shim/cpu/attention/softmax-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace {

void BackThroughFloats(float* scores, float* gradients, int64_t count, float logsumexp,
                       float mean) {
  for (int64_t i = 0; i < count; i += kLanes) {
    const Vector weight =
        Weight(hn::Sub(LoadUpTo(scores + i, count - i), hn::Set(kFloats, logsumexp)));
    const Vector excess = hn::Sub(LoadUpTo(gradients + i, count - i), hn::Set(kFloats, mean));
    StoreUpTo(weight, scores + i, count - i);
    StoreUpTo(hn::Mul(weight, excess), gradients + i, count - i);
  }
}

}  // namespace
}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(BackThroughFloats);

void BackThroughSoftmax(float* scores, float* gradients, int64_t count, float logsumexp,
                        float mean) {
  HWY_DYNAMIC_DISPATCH(BackThroughFloats)(scores, gradients, count, logsumexp, mean);
}

void BackThroughSoftmax(double* scores, double* gradients, int64_t count, double logsumexp,
                        double mean) {
  for (int64_t i = 0; i < count; ++i) {
    scores[i] = std::exp(scores[i] - logsumexp);
    gradients[i] = scores[i] * (gradients[i] - mean);
  }
}

}  // namespace aoti::shim::cpu
#endif
