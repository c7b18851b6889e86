// How each kind of word is multiplied, with the best instruction that the target has.
//
// A step has kParts parts. Part(words, i) takes one from a vector of weights, and Add multiplies
// that by the input's word for the part.

// Highway includes this file once for each target.
#if defined(AOTI_SHIM_CPU_PACKED_KERNELS_ARITHMETIC_INL_H_) == defined(HWY_TARGET_TOGGLE)
#ifdef AOTI_SHIM_CPU_PACKED_KERNELS_ARITHMETIC_INL_H_
#undef AOTI_SHIM_CPU_PACKED_KERNELS_ARITHMETIC_INL_H_
#else
#define AOTI_SHIM_CPU_PACKED_KERNELS_ARITHMETIC_INL_H_
#endif

#include <hwy/highway.h>

#include <cstdint>

#include "aoti_shim/cpu/packed/kernels/accumulate-inl.h"
#include "aoti_shim/cpu/packed/kernels/tiles.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE::packed {

// A tile's sums take three quarters of the vector registers.
inline constexpr int64_t kPanelVectors = HWY_TARGET <= HWY_AVX3 ? 4 : 2;
inline constexpr int64_t kPanelCols = kPanelVectors * kLanes;
static_assert(kPanelCols <= kMaxPanelCols);

struct FloatSums {
  using Sum = Vector;
  static constexpr Floats kSums{};
};

struct IntegerSums {
  using Sum = Int32s;
  static constexpr hn::Repartition<int32_t, Floats> kSums{};
  static constexpr int32_t kExcess = 0;  // What Part adds to an int8 weight.
  static HWY_INLINE Int32s Total(Sum sum) { return sum; }
};

struct Float32Products : FloatSums {
  static constexpr int64_t kParts = 1;
  static HWY_INLINE Words Part(Words words, int64_t /*part*/) { return words; }
  static HWY_INLINE void Add(Sum& sum, Words x, Words weights) { AddFloats(sum, x, weights); }
};

#if HWY_NATIVE_DOT_BF16
struct BFloat16Products : Float32Products {
  static constexpr InputForm kForm = InputForm::kBFloat16;
  static HWY_INLINE void Add(Sum& sum, Words x, Words weights) {
    AddBFloat16Pairs(sum, x, weights);
  }
};
#else
struct BFloat16Products : Float32Products {
  static constexpr InputForm kForm = InputForm::kFloat32;
  static constexpr int64_t kParts = 2;
  static HWY_INLINE Words Part(Words words, int64_t part) {
    return hn::ShiftLeft<16>(part == 0 ? words : hn::ShiftRight<16>(words));
  }
};
#endif

struct PairProducts : IntegerSums {
  static HWY_INLINE void Add(Sum& sum, Words x, Words weights) { AddInt16Pairs(sum, x, weights); }
};

struct Int8By16 : PairProducts {
  static constexpr int64_t kParts = 2;
  static HWY_INLINE Words Part(Words words, int64_t part) {
    const auto pairs = hn::BitCast(kInt16s, words);
    return hn::BitCast(kWords, hn::ShiftRight<8>(part == 0 ? hn::ShiftLeft<8>(pairs) : pairs));
  }
};

// Is read from memory at each use. A tile has no register to spare, and GCC would rather spill a
// sum than a constant.
template <uint32_t kValue>
HWY_INLINE Words Constant() {
  static constexpr uint32_t kWord = kValue;
  const uint32_t* word = &kWord;
  asm volatile("" : "+r"(word));
  return hn::Set(kWords, *word);
}

template <uint32_t kMask>
HWY_INLINE Words Nibbles(Words words, int shift) {
  return hn::And(shift == 0 ? words : hn::ShiftRightSame(words, shift), Constant<kMask>());
}

struct Int4By16 : PairProducts {
  static constexpr int64_t kParts = 4;
  static HWY_INLINE Words Part(Words words, int64_t part) {
    return Nibbles<0x000F000F>(words, Int4Shift(part / 2 * 4 + part % 2));
  }
};

// These three are exact, but fast only with kHasByteDots. Elsewhere the one instruction for bytes
// saturates, unless one factor is as small as an int4.
struct Int8ByUInt8 : IntegerSums {
  static constexpr int64_t kParts = 1;
  static HWY_INLINE Words Part(Words words, int64_t /*part*/) { return words; }
  static HWY_INLINE void Add(Sum& sum, Words x, Words weights) { AddByteQuads(sum, x, weights); }
};

struct Int8By8 : IntegerSums {
  static constexpr int64_t kParts = 1;
  static constexpr int32_t kExcess = 128;
  static HWY_INLINE Words Part(Words words, int64_t /*part*/) {
    return hn::Xor(words, hn::Set(kWords, 0x80808080));
  }
  static HWY_INLINE void Add(Sum& sum, Words x, Words weights) { AddByteQuads(sum, weights, x); }
};

struct Int4By8 : Int8By8 {
  static constexpr int64_t kParts = 2;
  static constexpr int32_t kExcess = 0;
  static HWY_INLINE Words Part(Words words, int64_t part) {
    return Nibbles<0x0F0F0F0F>(words, Int4Shift(4 * part));
  }
};

// Sums in 16 bits, which hold four steps of digits within [-127, 127].
struct Int4By8InHalves : Int4By8 {
  static HWY_INLINE void Add(Sum& sum, Words x, Words weights) { AddBytePairs(sum, weights, x); }
  static HWY_INLINE Int32s Total(Sum sum) {
    return hn::WidenMulPairwiseAdd(kSums, hn::BitCast(kInt16s, sum),
                                   hn::BitCast(kInt16s, Constant<0x00010001>()));
  }
};

}  // namespace aoti::shim::cpu::HWY_NAMESPACE::packed
HWY_AFTER_NAMESPACE();

#endif
