#include "aoti_shim/cpu/pointwise/binary.h"

#include <gtest/gtest.h>

#include <bit>
#include <cmath>
#include <random>
#include <vector>

#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim::cpu {
namespace {

using Floats = std::vector<float>;

TEST(BinaryTest, SubtractBroadcastsPromotesAndFollowsTheFirstInputsStrides) {
  const Tensor x = Transpose(Iota({2, 3}), 0, 1);
  const Tensor y = Subtract(x, VectorOf<int64_t>({1, 2}), 2);
  EXPECT_EQ(Values(y), (Floats{-2, -1, -1, 0, 0, 1}));
  EXPECT_EQ(y.dtype(), DType::kFloat32);
  EXPECT_EQ(y.strides(), IntSpan({1, 3}));
  EXPECT_EQ(Subtract(Iota({3, 2}), x, 1).strides(), IntSpan({2, 1}));
  EXPECT_EQ(Subtract(Iota({0, 1}), Iota({3}), 1).sizes(), IntSpan({0, 3}));
  EXPECT_THROW(Subtract(VectorOf({1}), VectorOf({1}), 0.5), Error);
  EXPECT_THROW(Subtract(x, Iota({3}), 1), Error);
}

TEST(BinaryTest, BitwiseOperatorsKeepTheWidthOfTheirDType) {
  const Tensor x = VectorOf<int8_t>({-7, 100, 5});
  const Tensor counts = VectorOf<int8_t>({9, 1, -1});
  EXPECT_EQ(Values(BitwiseLeftShift(x, counts)), (Floats{0, -56, 0}));
  EXPECT_EQ(Values(BitwiseRightShift(x, counts)), (Floats{-1, 50, 0}));
  EXPECT_EQ(Values(BitwiseAnd(x, counts)), (Floats{9, 0, 5}));
  EXPECT_EQ(Values(BitwiseOr(VectorOf({true, false}), VectorOf({false}))), (Floats{1, 0}));
  EXPECT_THROW(BitwiseAnd(x, Iota({3})), Error);
}

TEST(BinaryTest, VectorDivisionIsExactBesideEachMultiple) {
  constexpr int64_t kCount = 30000;
  const Tensor a = Tensor::Empty(DType::kFloat32, {kCount});
  const Tensor b = Tensor::Empty(DType::kFloat32, {kCount});
  std::mt19937 generator(1);
  std::normal_distribution<float> normal;
  for (int64_t i = 0; i < kCount; ++i) {
    const float divisor = b.data<float>()[i] = normal(generator);
    const float multiple =
        divisor * std::round(std::ldexp(normal(generator), static_cast<int>(i / 1200)));
    a.data<float>()[i] = std::nextafter(multiple, multiple * static_cast<float>(i % 3));
  }
  const Floats truncated = Values(Fmod(a, b));
  const Floats floored = Values(Remainder(a, b));
  const Floats quotients = Values(FloorDivide(a, b));
  for (int64_t i = 0; i < kCount; ++i) {
    const float x = a.data<float>()[i];
    const float y = b.data<float>()[i];
    const float rest = std::fmod(x, y);
    ASSERT_EQ(std::bit_cast<uint32_t>(truncated[i]), std::bit_cast<uint32_t>(rest))
        << x << ", " << y;
    ASSERT_EQ(floored[i], rest != 0 && (rest < 0) != (y < 0) ? rest + y : rest) << x << ", " << y;
    if (std::abs(x / y) < 1e6) {
      ASSERT_EQ(quotients[i], std::floor(double{x} / y)) << x << ", " << y;
    }
  }
}

TEST(BinaryTest, FloorDivideRoundsDown) {
  EXPECT_EQ(Values(FloorDivide(VectorOf({7, -7, -8}), VectorOf({2}))), (Floats{3, -4, -4}));
  EXPECT_EQ(Values(FloorDivide(VectorOf({1.0, -1.0}), ScalarTensor(0.1))), (Floats{9, -10}));
  EXPECT_THROW(FloorDivide(VectorOf({1}), VectorOf({0})), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
