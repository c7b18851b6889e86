#include "aoti_shim/cpu/conv/backward/channel_products.h"

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/conv/backward/channel_products.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace {

// kVectors of `width` channels each, from channel `first` on.
template <int64_t kVectors>
HWY_INLINE void SumBlock(std::span<const PixelPairs> terms, int64_t first, int64_t width,
                         const float* start, float* out) {
  Vector sums[kVectors];
  AOTI_UNROLL
  for (int64_t v = 0; v < kVectors; ++v) {
    sums[v] = start != nullptr ? LoadUpTo(start + first + v * kLanes, width) : hn::Zero(kFloats);
  }
  for (const PixelPairs& pairs : terms) {
    for (int64_t i = 0; i < pairs.count; ++i) {
      const float* const a = pairs.a + i * pairs.a_step + first;
      const float* const b = pairs.b + i * pairs.b_step + first;
      AOTI_UNROLL
      for (int64_t v = 0; v < kVectors; ++v) {
        sums[v] =
            hn::MulAdd(LoadUpTo(a + v * kLanes, width), LoadUpTo(b + v * kLanes, width), sums[v]);
      }
    }
  }
  AOTI_UNROLL
  for (int64_t v = 0; v < kVectors; ++v) StoreUpTo(sums[v], out + first + v * kLanes, width);
}

void SumChannelProducts(std::span<const PixelPairs> terms, int64_t channels, const float* start,
                        float* out) {
  constexpr int64_t kWide = 4;
  int64_t first = 0;
  for (; first + kWide * kLanes <= channels; first += kWide * kLanes)
    SumBlock<kWide>(terms, first, kLanes, start, out);
  for (; first < channels; first += kLanes) SumBlock<1>(terms, first, channels - first, start, out);
}

}  // namespace
}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(SumChannelProducts);

void SumChannelProducts(std::span<const PixelPairs> terms, int64_t channels, const float* start,
                        float* out) {
  HWY_DYNAMIC_DISPATCH(SumChannelProducts)(terms, channels, start, out);
}

}  // namespace aoti::shim::cpu
#endif
