// The C++ element type of every dtype, including the floats that C++ lacks.
#pragma once

#include <aoti/dtype.h>

#include <bit>
#include <complex>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "base/fail.h"

namespace aoti {

// How a narrow format spends its highest codes.
enum class FloatSpecials : uint8_t {
  kIeee,          // Infinities and NaNs at the top exponent.
  kFinite,        // No infinity; all ones is NaN.
  kUnsignedZero,  // No infinity; negative zero is NaN.
};

// A float of 16 bits or fewer. It converts to and from float, rounding to
// nearest even, and does its arithmetic there.
template <int kExponentBits, int kMantissaBits, int kBias, FloatSpecials kSpecials>
struct SmallFloat {
  using Bits = std::conditional_t<(kExponentBits + kMantissaBits < 8), uint8_t, uint16_t>;

  SmallFloat() = default;
  constexpr SmallFloat(float value) : bits(static_cast<Bits>(Encode(value))) {}

  constexpr operator float() const {
    if constexpr (kExponentBits == 8) return std::bit_cast<float>(uint32_t{bits} << kDroppedBits);
    const uint32_t code = bits & (kSign - 1);
    float magnitude = 0;
    if (kSpecials == FloatSpecials::kUnsignedZero ? bits == kSign : code > kMaxFinite) {
      magnitude = kSpecials == FloatSpecials::kIeee && code == kMaxFinite + 1
                      ? std::numeric_limits<float>::infinity()
                      : std::numeric_limits<float>::quiet_NaN();
    } else if (code >> kMantissaBits == 0) {
      magnitude =
          std::bit_cast<float>(kSubnormalAnchor + code) - std::bit_cast<float>(kSubnormalAnchor);
    } else {
      magnitude = std::bit_cast<float>((code + kRebias) << kDroppedBits);
    }
    return (bits & kSign) != 0 ? -magnitude : magnitude;
  }

  Bits bits;

 private:
  static constexpr int kDroppedBits = 23 - kMantissaBits;
  static constexpr uint32_t kSign = 1U << (kExponentBits + kMantissaBits);
  static constexpr uint32_t kRebias = (127U - kBias) << kMantissaBits;
  static constexpr uint32_t kMinNormal = (128U - kBias) << 23;
  // The float whose last place is worth one of our subnormal steps.
  static constexpr uint32_t kSubnormalAnchor = (128U - kBias + kDroppedBits) << 23;
  static constexpr uint32_t kMaxFinite = kSpecials == FloatSpecials::kIeee
                                             ? kSign - (1U << kMantissaBits) - 1
                                         : kSpecials == FloatSpecials::kFinite ? kSign - 2
                                                                               : kSign - 1;

  static constexpr uint32_t Encode(float value) {
    constexpr uint32_t kNaN = kSpecials == FloatSpecials::kUnsignedZero ? kSign : kSign - 1;
    const uint32_t magnitude = std::bit_cast<uint32_t>(value) & 0x7fffffffU;
    const uint32_t sign = std::bit_cast<uint32_t>(value) >> 31 != 0 ? kSign : 0;
    if (magnitude > 0x7f800000U) return kNaN;

    uint32_t code = 0;
    if (kExponentBits < 8 && magnitude < kMinNormal) {
      const float sum = std::bit_cast<float>(magnitude) + std::bit_cast<float>(kSubnormalAnchor);
      code = std::bit_cast<uint32_t>(sum) - kSubnormalAnchor;
    } else {
      const uint32_t half = (1U << (kDroppedBits - 1)) - 1 + (magnitude >> kDroppedBits & 1);
      code = ((magnitude + half) >> kDroppedBits) - kRebias;
    }
    if (code > kMaxFinite) {
      if (kSpecials == FloatSpecials::kUnsignedZero) return kNaN;
      return sign | (kSpecials == FloatSpecials::kIeee ? kMaxFinite + 1 : kMaxFinite);
    }
    return kSpecials == FloatSpecials::kUnsignedZero && code == 0 ? 0 : sign | code;
  }
};

using Half = SmallFloat<5, 10, 15, FloatSpecials::kIeee>;
using BFloat16 = SmallFloat<8, 7, 127, FloatSpecials::kIeee>;
using Float8E5M2 = SmallFloat<5, 2, 15, FloatSpecials::kIeee>;
using Float8E4M3FN = SmallFloat<4, 3, 7, FloatSpecials::kFinite>;
using Float8E5M2FNUZ = SmallFloat<5, 2, 16, FloatSpecials::kUnsignedZero>;
using Float8E4M3FNUZ = SmallFloat<4, 3, 8, FloatSpecials::kUnsignedZero>;

// An unsigned power of two: a float's exponent field alone.
struct Float8E8M0FNU {
  Float8E8M0FNU() = default;
  constexpr Float8E8M0FNU(float value) : bits(Encode(std::bit_cast<uint32_t>(value))) {}

  constexpr operator float() const {
    if (bits == 0xff) return std::numeric_limits<float>::quiet_NaN();
    return bits == 0 ? 0x1p-127F : std::bit_cast<float>(uint32_t{bits} << 23);
  }

  uint8_t bits;

 private:
  static constexpr uint8_t Encode(uint32_t value) {
    constexpr uint32_t kHalfway = 1U << 22;
    const uint32_t exponent = value >> 23 & 0xff;
    const uint32_t mantissa = value & 0x7fffff;
    const bool round_up = mantissa > kHalfway || (mantissa == kHalfway && exponent != 0);
    return static_cast<uint8_t>(exponent + (exponent != 0xff && round_up ? 1 : 0));
  }
};

struct ComplexHalf {
  ComplexHalf() = default;
  constexpr ComplexHalf(std::complex<float> value) : real(value.real()), imag(value.imag()) {}
  constexpr operator std::complex<float>() const { return {real, imag}; }

  Half real;
  Half imag;
};

// clang-format off
template <> struct DTypeTraits<Half> : DTypeConstant<DType::kFloat16> {};
template <> struct DTypeTraits<BFloat16> : DTypeConstant<DType::kBFloat16> {};
template <> struct DTypeTraits<Float8E5M2> : DTypeConstant<DType::kFloat8E5M2> {};
template <> struct DTypeTraits<Float8E4M3FN> : DTypeConstant<DType::kFloat8E4M3FN> {};
template <> struct DTypeTraits<Float8E5M2FNUZ> : DTypeConstant<DType::kFloat8E5M2FNUZ> {};
template <> struct DTypeTraits<Float8E4M3FNUZ> : DTypeConstant<DType::kFloat8E4M3FNUZ> {};
template <> struct DTypeTraits<Float8E8M0FNU> : DTypeConstant<DType::kFloat8E8M0FNU> {};
template <> struct DTypeTraits<ComplexHalf> : DTypeConstant<DType::kComplex32> {};
// clang-format on

constexpr bool IsComplex(DType dtype) { return ToDLPack(dtype).code == kDLComplex; }
constexpr bool IsBool(DType dtype) { return dtype == DType::kBool; }
// Bool is not an integer here, and complex is not floating, as in PyTorch.
constexpr bool IsInteger(DType dtype) {
  return ToDLPack(dtype).code == kDLInt || ToDLPack(dtype).code == kDLUInt;
}
constexpr bool IsFloating(DType dtype) {
  return !IsComplex(dtype) && !IsBool(dtype) && !IsInteger(dtype);
}

// Returns `visit.template operator()<T>()` for the T among `First, Rest...` that
// `dtype` stands for, and throws kUnsupported if there is none.
template <typename First, typename... Rest, typename Visitor>
decltype(auto) VisitDTypeIn(DType dtype, Visitor&& visit) {
  if (dtype == kDTypeOf<First>) return visit.template operator()<First>();
  if constexpr (sizeof...(Rest) > 0) {
    return VisitDTypeIn<Rest...>(dtype, visit);
  } else {
    Fail(ErrorCode::kUnsupported, "dtype ", dtype, " is not supported");
  }
}

// VisitDTypeIn over every dtype but float4_e2m1fn_x2, whose elements are pairs.
template <typename Visitor>
decltype(auto) VisitDType(DType dtype, Visitor&& visit) {
  return VisitDTypeIn<float, int64_t, bool, int32_t, double, BFloat16, Half, uint8_t, int8_t,
                      int16_t, uint16_t, uint32_t, uint64_t, ComplexHalf, std::complex<float>,
                      std::complex<double>, Float8E5M2, Float8E4M3FN, Float8E5M2FNUZ,
                      Float8E4M3FNUZ, Float8E8M0FNU>(dtype, visit);
}

}  // namespace aoti
