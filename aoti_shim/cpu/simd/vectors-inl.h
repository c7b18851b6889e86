// Loads, stores and transposes of float32 vectors, shared by the kernels.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_GEMM_VECTORS_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_GEMM_VECTORS_INL_H_
#undef AOTI_SHIM_CPU_GEMM_VECTORS_INL_H_
#else
#define AOTI_SHIM_CPU_GEMM_VECTORS_INL_H_
#endif

#include <hwy/cache_control.h>
#include <hwy/highway.h>

#include <algorithm>
#include <cstdint>

#include "aoti_shim/cpu/simd/gemm_problem.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::ScalableTag<float>;
using Vector = hn::Vec<Floats>;
inline constexpr Floats kFloats;
inline constexpr int64_t kLanes = hn::MaxLanes(kFloats);
inline constexpr int64_t kFloatsPerLine = 16;

// Loops over arrays of vectors must be unrolled for the vectors to stay in registers.
#define AOTI_UNROLL _Pragma("GCC unroll 16")

constexpr int64_t VectorsFor(int64_t count) { return (count + kLanes - 1) / kLanes; }

// Loads min(count, kLanes) elements. The other lanes are zero.
HWY_INLINE Vector LoadUpTo(const float* from, int64_t count) {
  return count >= kLanes ? hn::LoadU(kFloats, from) : hn::LoadN(kFloats, from, count);
}

HWY_INLINE void StoreUpTo(Vector values, float* to, int64_t count) {
  if (count >= kLanes) {
    hn::StoreU(values, kFloats, to);
  } else {
    hn::StoreN(values, kFloats, to, count);
  }
}

HWY_NOINLINE inline void Gather(const float* from, int64_t stride, int64_t count, float* to) {
  for (int64_t i = 0; i < kLanes; ++i) to[i] = i < count ? from[i * stride] : 0;
}

// LoadUpTo for any stride. Stride 0 fills every lane.
HWY_INLINE Vector LoadStrided(const float* from, int64_t stride, int64_t count) {
  if (HWY_LIKELY(stride == 1)) return LoadUpTo(from, count);
  if (stride == 0) return hn::Set(kFloats, *from);
  HWY_ALIGN float lanes[kLanes];
  Gather(from, stride, count, lanes);
  return hn::Load(kFloats, lanes);
}

// GemmProblem::Finish for up to `count` elements of a row. `c` must have unit column stride.
HWY_INLINE void FinishVector(const GemmProblem<float>& p, int64_t row, int64_t col, int64_t count,
                             Vector sums) {
  Vector result = hn::Mul(sums, hn::Set(kFloats, p.alpha));
  if (p.addend.data != nullptr) {
    const Vector addend = LoadStrided(&p.addend(row, col), p.addend.col_stride, count);
    result = hn::MulAdd(addend, hn::Set(kFloats, p.beta), result);
  }
  StoreUpTo(result, &p.c(row, col), count);
}

// Fills each block of four lanes from an address `stride` past that of the block before.
template <typename Tag>
HWY_INLINE hn::Vec<Tag> LoadBlocks(Tag tag, const float* from, int64_t stride) {
  if constexpr (hn::MaxLanes(Tag()) == 4) {
    return hn::LoadU(tag, from);
  } else {
    const hn::Half<Tag> half;
    const float* const upper = from + stride * int64_t{hn::MaxLanes(half) / 4};
    return hn::Combine(tag, LoadBlocks(half, upper, stride), LoadBlocks(half, from, stride));
  }
}

// Loads four columns of kLanes rows. The loads put each row in its block of lanes, which leaves
// only the cheap shuffles, those within a block.
HWY_INLINE void LoadFourColumns(const float* from, int64_t stride, Vector* columns) {
  Vector rows[4];
  AOTI_UNROLL
  for (int64_t i = 0; i < 4; ++i) rows[i] = LoadBlocks(kFloats, from + i * stride, 4 * stride);
  const hn::Repartition<double, Floats> pairs;
  const auto emit = [&](int64_t first, Vector top, Vector bottom) HWY_ATTR {
    const auto x = hn::BitCast(pairs, top);
    const auto y = hn::BitCast(pairs, bottom);
    columns[first] = hn::BitCast(kFloats, hn::InterleaveLower(pairs, x, y));
    columns[first + 1] = hn::BitCast(kFloats, hn::InterleaveUpper(pairs, x, y));
  };
  emit(0, hn::InterleaveLower(kFloats, rows[0], rows[1]),
       hn::InterleaveLower(kFloats, rows[2], rows[3]));
  emit(2, hn::InterleaveUpper(kFloats, rows[0], rows[1]),
       hn::InterleaveUpper(kFloats, rows[2], rows[3]));
}

// Transposes a square by log2(kLanes) perfect shuffles.
HWY_INLINE void TransposeSquare(Vector (&rows)[kLanes]) {
  AOTI_UNROLL
  for (int64_t round = 1; round < kLanes; round *= 2) {
    Vector shuffled[kLanes];
    AOTI_UNROLL
    for (int64_t i = 0; i < kLanes / 2; ++i) {
      shuffled[2 * i] = hn::InterleaveWholeLower(kFloats, rows[i], rows[i + kLanes / 2]);
      shuffled[2 * i + 1] = hn::InterleaveWholeUpper(kFloats, rows[i], rows[i + kLanes / 2]);
    }
    AOTI_UNROLL
    for (int64_t i = 0; i < kLanes; ++i) rows[i] = shuffled[i];
  }
}

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
