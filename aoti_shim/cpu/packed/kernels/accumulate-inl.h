// The instructions that add products to a tile's sums.
//
// Each is one of Highway's operations. Where x86 has a single instruction for it, that is named
// outright: left to choose, GCC moves the sums among the registers and spills some at every step.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_PACKED_KERNELS_ACCUMULATE_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_PACKED_KERNELS_ACCUMULATE_INL_H_
#undef AOTI_SHIM_CPU_PACKED_KERNELS_ACCUMULATE_INL_H_
#else
#define AOTI_SHIM_CPU_PACKED_KERNELS_ACCUMULATE_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "aoti_shim/cpu/simd/vectors-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE::packed {

inline constexpr hn::Repartition<uint32_t, Floats> kWords;
inline constexpr hn::Repartition<int32_t, Floats> kInt32s;
inline constexpr hn::Repartition<uint16_t, Floats> kUInt16s;
inline constexpr hn::Repartition<int16_t, Floats> kInt16s;
inline constexpr hn::Repartition<uint8_t, Floats> kUInt8s;
inline constexpr hn::Repartition<int8_t, Floats> kInt8s;
using Words = hn::Vec<decltype(kWords)>;
using Int32s = hn::Vec<decltype(kInt32s)>;

inline constexpr bool kHasByteDots = HWY_TARGET <= HWY_AVX3_DL;

#define AOTI_ACCUMULATE(instruction, sum, a, b) \
  asm volatile(instruction " %2, %1, %0" : "+v"((sum).raw) : "v"((a).raw), "v"((b).raw))
#define AOTI_ADD(instruction, sum, a) \
  asm volatile(instruction " %1, %0, %0" : "+v"((sum).raw) : "v"((a).raw))

HWY_INLINE void AddFloats(Vector& sum, Words a, Words b) {
#if HWY_TARGET <= HWY_AVX2
  AOTI_ACCUMULATE("vfmadd231ps", sum, a, b);
#else
  sum = hn::MulAdd(hn::BitCast(kFloats, a), hn::BitCast(kFloats, b), sum);
#endif
}

#if HWY_NATIVE_DOT_BF16
HWY_INLINE void AddBFloat16Pairs(Vector& sum, Words a, Words b) {
#if HWY_ARCH_X86
  AOTI_ACCUMULATE("vdpbf16ps", sum, a, b);
#else
  const hn::Repartition<hwy::bfloat16_t, Floats> pairs;
  sum =
      hn::Add(sum, hn::WidenMulPairwiseAdd(kFloats, hn::BitCast(pairs, a), hn::BitCast(pairs, b)));
#endif
}
#endif

HWY_INLINE void AddInt16Pairs(Int32s& sum, Words a, Words b) {
#if HWY_TARGET <= HWY_AVX3_DL
  AOTI_ACCUMULATE("vpdpwssd", sum, a, b);
#else
  const Int32s pairs =
      hn::WidenMulPairwiseAdd(kInt32s, hn::BitCast(kInt16s, a), hn::BitCast(kInt16s, b));
#if HWY_TARGET <= HWY_AVX2
  AOTI_ADD("vpaddd", sum, pairs);
#else
  sum = hn::Add(sum, pairs);
#endif
#endif
}

HWY_INLINE void AddByteQuads(Int32s& sum, Words unsigned_bytes, Words signed_bytes) {
#if HWY_TARGET <= HWY_AVX3_DL
  AOTI_ACCUMULATE("vpdpbusd", sum, unsigned_bytes, signed_bytes);
#else
  sum = hn::SumOfMulQuadAccumulate(kInt32s, hn::BitCast(kUInt8s, unsigned_bytes),
                                   hn::BitCast(kInt8s, signed_bytes), sum);
#endif
}

// Each lane of `sum` is two sums of 16 bits. A pair of products that does not fit one saturates.
HWY_INLINE void AddBytePairs(Int32s& sum, Words unsigned_bytes, Words signed_bytes) {
  const auto pairs = hn::SatWidenMulPairwiseAdd(kInt16s, hn::BitCast(kUInt8s, unsigned_bytes),
                                                hn::BitCast(kInt8s, signed_bytes));
#if HWY_TARGET <= HWY_AVX2
  AOTI_ADD("vpaddw", sum, pairs);
#else
  sum = hn::BitCast(kInt32s, hn::Add(hn::BitCast(kInt16s, sum), pairs));
#endif
}

#undef AOTI_ACCUMULATE
#undef AOTI_ADD

}  // namespace aoti::shim::cpu::HWY_NAMESPACE::packed
HWY_AFTER_NAMESPACE();

#endif
