#include "aoti_shim/cpu/packed/kernels/inputs.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <limits>
#include <type_traits>

// clang-format off
#include "aoti_shim/cpu/simd/simd_targets.h"
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "aoti_shim/cpu/packed/kernels/inputs.cc"
#include <hwy/foreach_target.h>  // NOLINT(misc-header-include-cycle)
#include <hwy/highway.h>
// clang-format on

#include "aoti_shim/cpu/packed/kernels/elements-inl.h"

HWY_BEFORE_NAMESPACE();
namespace aoti::shim::cpu::HWY_NAMESPACE {
namespace packed {
namespace {

HWY_INLINE void StorePairs(Int32s values, int16_t* to, int64_t count) {
  StoreNarrow(
      hn::DemoteTo(hn::Rebind<int16_t, Floats>(), hn::Per4LaneBlockShuffle<3, 1, 2, 0>(values)), to,
      count);
}

// Calls `convert(from, readable, to, writable)` for each vector of each row.
template <typename From, typename To, typename Convert>
HWY_INLINE void MapRows(Rows from, int64_t rows, int64_t cols, StagedRows to,
                        const Convert& convert) {
  for (int64_t row = 0; row < rows; ++row) {
    const From* const source = from.Row<From>(row);
    To* const target = reinterpret_cast<To*>(to.data) + row * to.cols;
    int64_t j = 0;
    for (; j + kLanes <= cols; j += kLanes) convert(source + j, kLanes, target + j, kLanes);
    for (; j < to.cols; j += kLanes) {
      convert(source + j, std::max<int64_t>(cols - j, 0), target + j, to.cols - j);
    }
  }
}

template <typename From>
void StageBytes(Rows from, int64_t rows, int64_t cols, int32_t zero_point, StagedRows to) {
  // What fills up a row meets weights of 0.
  if (to.form == InputForm::kUInt8) {
    const auto flip = hn::Set(hn::Rebind<uint8_t, Floats>(), std::is_signed_v<From> ? 0x80 : 0);
    MapRows<uint8_t, uint8_t>(
        from, rows, cols, to,
        [&](const uint8_t* source, int64_t readable, uint8_t* target, int64_t writable) HWY_ATTR {
          StoreNarrow(hn::Xor(LoadNarrow(source, readable), flip), target, writable);
        });
    return;
  }
  MapRows<From, int16_t>(
      from, rows, cols, to,
      [&](const From* source, int64_t readable, int16_t* target, int64_t writable) HWY_ATTR {
        const Int32s values = hn::PromoteTo(kInt32s, LoadNarrow(source, readable));
        StorePairs(hn::Sub(values, hn::Set(kInt32s, zero_point)), target, writable);
      });
}

template <typename From, typename To>
[[gnu::flatten]] HWY_NOINLINE void StageFloats(Rows from, int64_t rows, int64_t cols,
                                               StagedRows to) {
  MapRows<From, To>(from, rows, cols, to,
                    [](const From* source, int64_t readable, To* target, int64_t writable)
                        HWY_ATTR { StoreFloats(LoadFloats(source, readable), target, writable); });
}

// Copies rows that each fit a word, such as a pixel's three colours, by reading past their ends.
// Leaves the last few, and returns how many it did.
template <typename Word>
int64_t PadShortRows(Rows from, int64_t rows, int64_t row_bytes, Word flip, std::byte* to) {
  const Word kept = std::numeric_limits<Word>::max() >> (8 * (sizeof(Word) - row_bytes));
  const int64_t stride = from.stride * static_cast<int64_t>(ElementSize(from.dtype));
  const int64_t count = stride > 0 ? std::max<int64_t>(rows - 3, 0) : 0;
  for (int64_t row = 0; row < count; ++row) {
    Word word = 0;
    std::memcpy(&word, static_cast<const std::byte*>(from.data) + row * stride, sizeof(word));
    word = (word ^ flip) & kept;
    std::memcpy(to + row * sizeof(word), &word, sizeof(word));
  }
  return count;
}

[[gnu::flatten]] void Stage(Rows from, int64_t rows, int64_t cols, int32_t zero_point,
                            StagedRows to) {
  if (from.stride == cols && to.cols == cols) {
    to.cols = cols *= rows;
    rows = 1;
  }
  if (to.cols == 4 && to.form == InputForm::kUInt8) {
    const int64_t done = PadShortRows<uint32_t>(
        from, rows, cols, from.dtype == DType::kInt8 ? 0x80808080 : 0, to.data);
    from = from.From(done, 0);
    rows -= done;
    to.data += done * sizeof(uint32_t);
  } else if (to.cols == 4 && to.form == InputForm::kBFloat16 && from.dtype == DType::kBFloat16) {
    const int64_t done = PadShortRows<uint64_t>(from, rows, 2 * cols, 0, to.data);
    from = from.From(done, 0);
    rows -= done;
    to.data += done * sizeof(uint64_t);
  }
  if (from.dtype == DType::kUInt8) return StageBytes<uint8_t>(from, rows, cols, zero_point, to);
  if (from.dtype == DType::kInt8) return StageBytes<int8_t>(from, rows, cols, zero_point, to);
  WithFloatType(from.dtype, [&]<typename From>(From) HWY_ATTR {
    if (to.form == InputForm::kFloat32) return StageFloats<From, float>(from, rows, cols, to);
    if (to.form == InputForm::kFloat16)
      return StageFloats<From, hwy::float16_t>(from, rows, cols, to);
    StageFloats<From, hwy::bfloat16_t>(from, rows, cols, to);
  });
}

constexpr uint32_t kInfinityBits = 0x7F800000;

// Magnitudes order as their bits do, and a NaN comes last.
HWY_INLINE Int32s MagnitudeBits(const float* from) {
  return hn::BitCast(kInt32s, hn::Abs(hn::Load(kFloats, from)));
}

// Of the values that are not zero. A float's bits are nearly its logarithm.
float GeometricMean(const float* values, int64_t count) {
  Vector logarithms = hn::Zero(kFloats);
  int64_t nonzero = 0;
  for (int64_t j = 0; j < count; j += kLanes) {
    const Int32s bits = MagnitudeBits(values + j);
    logarithms = hn::Add(logarithms, hn::ConvertTo(kFloats, bits));
    nonzero += static_cast<int64_t>(hn::CountTrue(kInt32s, hn::Gt(bits, hn::Zero(kInt32s))));
  }
  if (nonzero == 0) return 0;
  const float mean = hn::ReduceSum(kFloats, logarithms) / static_cast<float>(nonzero);
  return std::bit_cast<float>(static_cast<uint32_t>(mean));
}

template <typename Digit>
HWY_INLINE void StoreDigits(Int32s digits, Digit* to) {
  if constexpr (sizeof(Digit) == 2) {
    StorePairs(digits, to, kLanes);
  } else {
    StoreNarrow(hn::DemoteTo(hn::Rebind<Digit, Floats>(), digits), to, kLanes);
  }
}

// Beside an infinity the finite values do not count, so its sign is the only digit that is left.
template <typename Digit>
HWY_NOINLINE GroupScale RoundNonFinite(float* values, int64_t count, float largest, Digit* digits) {
  Int32s sum = hn::Zero(kInt32s);
  for (int64_t j = 0; j < count; j += kLanes) {
    const Vector x = hn::Load(kFloats, values + j);
    const Int32s sign = hn::ConvertTo(
        kInt32s, hn::IfThenElseZero(hn::IsInf(x), hn::CopySign(hn::Set(kFloats, 1.0F), x)));
    StoreDigits(sign, digits + j);
    sum = hn::Add(sum, sign);
    hn::Store(hn::Zero(kFloats), kFloats, values + j);
  }
  return {largest, hn::ReduceSum(kInt32s, sum)};
}

// Leaves in `values` what the digits miss, and raises `most_left` to its largest magnitude.
template <typename Digit>
HWY_INLINE GroupScale RoundGroup(float* values, int64_t count, Digit* digits, Vector& most_left) {
  Int32s most = hn::Zero(kInt32s);
  for (int64_t j = 0; j < count; j += kLanes) most = hn::Max(most, MagnitudeBits(values + j));
  const auto bits = static_cast<uint32_t>(hn::ReduceMax(kInt32s, most));
  const auto largest = std::bit_cast<float>(bits);
  if (HWY_UNLIKELY(bits >= kInfinityBits)) return RoundNonFinite(values, count, largest, digits);

  // With 16 bits the scale is a power of two, so most bfloat16 values lose nothing.
  constexpr auto kLimit = static_cast<float>(hwy::LimitsMax<Digit>());
  const float scale =
      std::max(sizeof(Digit) == 2 ? std::bit_cast<float>(bits & kInfinityBits) * 0x1p-14F
                                  : largest * (1 / kLimit),
               std::numeric_limits<float>::min());
  const Vector factor = hn::Set(kFloats, 1 / scale);
  const Vector rounder = hn::Set(kFloats, kRounder);
  Int32s sum = hn::Zero(kInt32s);
  for (int64_t j = 0; j < count; j += kLanes) {
    const Vector x = hn::Load(kFloats, values + j);
    const Vector scaled =
        hn::Max(hn::Min(hn::Mul(x, factor), hn::Set(kFloats, kLimit)), hn::Set(kFloats, -kLimit));
    const Vector shifted = hn::Add(scaled, rounder);
    const Int32s digit = hn::Sub(hn::BitCast(kInt32s, shifted), hn::BitCast(kInt32s, rounder));
    StoreDigits(digit, digits + j);
    sum = hn::Add(sum, digit);
    const Vector left = hn::NegMulAdd(hn::Sub(shifted, rounder), hn::Set(kFloats, scale), x);
    hn::Store(left, kFloats, values + j);
    most_left = hn::Max(most_left, hn::Abs(left));
  }
  return {scale, hn::ReduceSum(kInt32s, sum)};
}

template <typename Digit>
[[gnu::flatten]] HWY_NOINLINE bool WriteDigitsOf(const DigitRow row) {
  const int64_t groups = (row.depth + row.group_size - 1) / row.group_size;
  const int64_t count = groups * row.group_size;
  const double allowed = double{row.tolerance} * GeometricMean(row.workspace, count);
  Vector most_left = hn::Zero(kFloats);
  double squares = 0;
  for (int64_t level = 0; level <= row.level; ++level) {
    most_left = hn::Zero(kFloats);
    squares = 0;
    for (int64_t group = 0, j = 0; group < groups; ++group, j += row.group_size) {
      row.scales[group] = RoundGroup(row.workspace + j, row.group_size,
                                     reinterpret_cast<Digit*>(row.digits) + j, most_left);
      squares += double{row.scales[group].scale} * row.scales[group].scale;
    }
  }
  // The error of rounding to a step has a twelfth of its square as its variance.
  return hn::ReduceMax(kFloats, most_left) >= std::numeric_limits<float>::min() &&
         squares > 12 * static_cast<double>(groups) * allowed * allowed;
}

bool WriteDigits(const DigitRow& row) {
  const int64_t count = (row.depth + row.group_size - 1) / row.group_size * row.group_size;
  Stage(row.values, 1, row.depth, 0,
        {InputForm::kFloat32, reinterpret_cast<std::byte*>(row.workspace), count});
  return row.digit_bytes == 2 ? WriteDigitsOf<int16_t>(row) : WriteDigitsOf<int8_t>(row);
}

constexpr InputKernels kKernels = {Stage, WriteDigits};

}  // namespace
}  // namespace packed

const InputKernels* GetInputKernels() { return &packed::kKernels; }

}  // namespace aoti::shim::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aoti::shim::cpu {

HWY_EXPORT(GetInputKernels);

const InputKernels& InputKernels::Best() { return *HWY_DYNAMIC_DISPATCH(GetInputKernels)(); }

}  // namespace aoti::shim::cpu
#endif
