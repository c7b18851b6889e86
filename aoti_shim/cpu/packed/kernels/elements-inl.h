// Loads and stores of narrow elements, as vectors of floats.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_PACKED_KERNELS_ELEMENTS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_PACKED_KERNELS_ELEMENTS_INL_H_
#undef AOTI_SHIM_CPU_PACKED_KERNELS_ELEMENTS_INL_H_
#else
#define AOTI_SHIM_CPU_PACKED_KERNELS_ELEMENTS_INL_H_
#endif

#include <aoti/dtype.h>
#include <hwy/highway.h>

#include <cstdint>
#include <type_traits>

#include "aoti_shim/cpu/packed/kernels/arithmetic-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE::packed {

// Loads min(count, kLanes) elements. The other lanes are zero.
template <typename T>
HWY_INLINE auto LoadNarrow(const T* from, int64_t count) {
  const hn::Rebind<T, Floats> narrow;
  return HWY_LIKELY(count >= kLanes) ? hn::LoadU(narrow, from) : hn::LoadN(narrow, from, count);
}

template <typename T, typename V>
HWY_INLINE void StoreNarrow(V values, T* to, int64_t count) {
  const hn::Rebind<T, Floats> narrow;
  if (HWY_LIKELY(count >= kLanes)) {
    hn::StoreU(values, narrow, to);
  } else {
    hn::StoreN(values, narrow, to, count);
  }
}

template <typename T>
HWY_INLINE Vector LoadFloats(const T* from, int64_t count) {
  if constexpr (std::is_same_v<T, float>) {
    return LoadUpTo(from, count);
  } else if constexpr (std::is_integral_v<T>) {
    return hn::ConvertTo(kFloats, hn::PromoteTo(kInt32s, LoadNarrow(from, count)));
  } else {
    return hn::PromoteTo(kFloats, LoadNarrow(from, count));
  }
}

// A sum of this size has no bits for a fraction, so adding it rounds to even, and leaves the
// integer in the low bits.
inline constexpr float kRounder = 0x1.8p23F;

// Rounds to even, within bounds that a byte holds. A NaN becomes the lower one.
template <typename Byte>
HWY_INLINE void StoreClamped(Vector values, Vector low, Vector high, Byte* to, int64_t count) {
  const Vector floored =
      HWY_ARCH_X86 ? hn::Max(values, low) : hn::IfThenElse(hn::Gt(values, low), values, low);
  const Words rounded =
      hn::BitCast(kWords, hn::Add(hn::Min(floored, high), hn::Set(kFloats, kRounder)));
  StoreNarrow(hn::TruncateTo(hn::Rebind<uint8_t, Floats>(), rounded),
              reinterpret_cast<uint8_t*>(to), count);
}

template <typename T>
HWY_INLINE void StoreFloats(Vector values, T* to, int64_t count) {
  if constexpr (std::is_same_v<T, float>) {
    StoreUpTo(values, to, count);
  } else if constexpr (std::is_integral_v<T>) {
    StoreClamped(values, hn::Set(kFloats, hwy::LimitsMin<T>()),
                 hn::Set(kFloats, hwy::LimitsMax<T>()), to, count);
  } else {
    StoreNarrow(hn::DemoteTo(hn::Rebind<T, Floats>(), values), to, count);
  }
}

// Calls `body` with a value of the type: float32, bfloat16 or else float16.
template <typename Body>
HWY_INLINE void WithFloatType(DType dtype, const Body& body) {
  if (dtype == DType::kFloat32) return body(float{});
  if (dtype == DType::kBFloat16) return body(hwy::bfloat16_t{});
  body(hwy::float16_t{});
}

// The same with uint8 and int8 too.
template <typename Body>
HWY_INLINE void WithFloatOrByteType(DType dtype, const Body& body) {
  if (dtype == DType::kUInt8) return body(uint8_t{});
  if (dtype == DType::kInt8) return body(int8_t{});
  WithFloatType(dtype, body);
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE::packed
HWY_AFTER_NAMESPACE();

#endif
