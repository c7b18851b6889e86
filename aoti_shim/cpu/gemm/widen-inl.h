// Loads that widen bfloat16 and float16 to float32, so that one kernel reads all three.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_GEMM_WIDEN_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_GEMM_WIDEN_INL_H_
#undef AOTI_SHIM_CPU_GEMM_WIDEN_INL_H_
#else
#define AOTI_SHIM_CPU_GEMM_WIDEN_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>
#include <type_traits>

#include "aoti_shim/cpu/gemm/float_product.h"
#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {

inline constexpr int64_t kLineBytes = 64;

template <typename T>
inline constexpr int64_t kPerLine = kLineBytes / sizeof(T);

// Starts to bring a line to the level-2 cache. The address need not be valid.
HWY_INLINE void Fetch(const void* address) { __builtin_prefetch(address, 0, 2); }

// Out of line, since it is rare or else long: the baseline has no instruction for float16.
template <typename T>
[[gnu::flatten]] HWY_NOINLINE void WidenSlowly(const T* from, int64_t stride, int64_t count,
                                               float* to) {
  T lanes[kLanes];
  if (stride != 1 || count < kLanes) {
    for (int64_t i = 0; i < kLanes; ++i) lanes[i] = i < count ? from[i * stride] : T{};
    from = lanes;
  }
  hn::Store(hn::PromoteTo(kFloats, hn::LoadU(hn::Rebind<T, Floats>(), from)), kFloats, to);
}

template <typename T>
HWY_INLINE Vector GatherWide(const T* from, int64_t stride, int64_t count) {
  HWY_ALIGN float lanes[kLanes];
  WidenSlowly(from, stride, count, lanes);
  return hn::Load(kFloats, lanes);
}

template <typename T>
HWY_INLINE Vector LoadWide(const T* from) {
  if constexpr (std::is_same_v<T, float>) {
    return hn::LoadU(kFloats, from);
  } else if constexpr (std::is_same_v<T, hwy::float16_t> && HWY_TARGET > HWY_AVX2) {
    return GatherWide(from, 1, kLanes);
  } else {
    return hn::PromoteTo(kFloats, hn::LoadU(hn::Rebind<T, Floats>(), from));
  }
}

// LoadStrided for any of the three types, but that stride 0 may fill only `count` lanes.
template <typename T>
HWY_INLINE Vector LoadWide(const T* from, int64_t stride, int64_t count) {
  if constexpr (std::is_same_v<T, float>) {
    return LoadStrided(from, stride, count);
  } else {
    return stride == 1 && count >= kLanes ? LoadWide(from) : GatherWide(from, stride, count);
  }
}

// Calls `body` with `factor` as a Matrix of its element type.
template <typename Body>
HWY_INLINE void WithElementType(const Factor& factor, const Body& body) {
  if (factor.IsFloat32()) {
    body(factor.As<float>());
  } else if (factor.dtype == DType::kBFloat16) {
    body(factor.As<hwy::bfloat16_t>());
  } else {
    body(factor.As<hwy::float16_t>());
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
