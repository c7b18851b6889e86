#include "base/small_float.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

namespace aoti {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

template <typename T>
void ExpectEveryCodeRoundTrips() {
  for (int code = 0; code < 1 << (8 * sizeof(T)); ++code) {
    T number{};
    number.bits = static_cast<decltype(number.bits)>(code);
    const float value = number;
    if (std::isnan(value)) {
      ASSERT_TRUE(std::isnan(float{T(value)})) << Name(kDTypeOf<T>) << " " << code;
    } else {
      ASSERT_EQ(T(value).bits, code) << Name(kDTypeOf<T>);
    }
  }
}

TEST(SmallFloatTest, EveryCodeRoundTrips) {
  ExpectEveryCodeRoundTrips<Half>();
  ExpectEveryCodeRoundTrips<BFloat16>();
  ExpectEveryCodeRoundTrips<Float8E5M2>();
  ExpectEveryCodeRoundTrips<Float8E4M3FN>();
  ExpectEveryCodeRoundTrips<Float8E5M2FNUZ>();
  ExpectEveryCodeRoundTrips<Float8E4M3FNUZ>();
  ExpectEveryCodeRoundTrips<Float8E8M0FNU>();
}

TEST(SmallFloatTest, RoundsTiesToEven) {
  EXPECT_EQ(float{Half(2049)}, 2048);
  EXPECT_EQ(float{Half(2051)}, 2052);
  EXPECT_EQ(float{Half(0x1.8p-24F)}, 0x1p-23F);
  EXPECT_EQ(float{BFloat16(257)}, 256);
}

TEST(SmallFloatTest, OverflowsAsEachFormatDoes) {
  EXPECT_EQ(float{Half(65519)}, 65504);
  EXPECT_EQ(float{Half(-65520)}, -kInfinity);
  EXPECT_EQ(float{Float8E4M3FN(kInfinity)}, 448);
  EXPECT_EQ(float{Float8E4M3FNUZ(240)}, 240);
  EXPECT_TRUE(std::isnan(float{Float8E4M3FNUZ(256)}));
}

}  // namespace
}  // namespace aoti
