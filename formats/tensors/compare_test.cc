#include "formats/tensors/compare.h"

#include <gtest/gtest.h>

#include <array>
#include <complex>
#include <limits>

#include "tests/support/errors.h"

namespace aoti::io {
namespace {

using testing::Mentions;

constexpr float kNan = std::numeric_limits<float>::quiet_NaN();
constexpr float kInf = std::numeric_limits<float>::infinity();

template <typename T = float>
Comparison CompareLists(std::vector<T> actual, std::vector<T> expected,
                        Tolerance tolerance = DefaultTolerance(kDTypeOf<T>)) {
  return Compare(Tensor::Borrow(actual.data(), {std::ssize(actual)}),
                 Tensor::Borrow(expected.data(), {std::ssize(expected)}), tolerance);
}

TEST(CompareTest, MeasuresErrorAgainstTheTensorsScale) {
  const Comparison close = CompareLists<float>({100, 0.01F}, {100, 0});
  EXPECT_TRUE(close.matches);
  EXPECT_NEAR(close.relative_error, 1e-4, 1e-9);
  EXPECT_FALSE(CompareLists<float>({100, 0.1F}, {100, 0}).matches);
  EXPECT_FALSE(CompareLists<float>({0, 0}, {1e-9F, 2e-9F}).matches);
}

TEST(CompareTest, OnlyAtolAdmitsErrorAroundAllZeros) {
  EXPECT_FALSE(CompareLists<float>({1e-9F}, {0}).matches);
  EXPECT_TRUE(CompareLists<float>({1e-9F}, {0}, {.atol = 1e-8}).matches);
  EXPECT_TRUE(CompareLists<float>({-0.0F}, {0}).matches);
  EXPECT_TRUE(CompareLists<float>({}, {}).matches);
}

TEST(CompareTest, NonFiniteValuesMatchOnlyThemselves) {
  EXPECT_TRUE(CompareLists<float>({-kNan, kInf}, {kNan, kInf}).matches);
  const Tolerance anything{.rtol = kInf, .atol = kInf};
  EXPECT_FALSE(CompareLists<float>({kNan}, {1}, anything).matches);
  EXPECT_FALSE(CompareLists<float>({1}, {kNan}, anything).matches);
  EXPECT_FALSE(CompareLists<float>({-kInf}, {kInf}, anything).matches);
}

TEST(CompareTest, MaskedElementsDoNotHideErrorsInTheOthers) {
  for (const float mask : {-kInf, std::numeric_limits<float>::lowest()}) {
    EXPECT_FALSE(CompareLists<float>({mask, 2}, {mask, 1}).matches);
  }
}

TEST(CompareTest, IntegersAreExact) {
  const Comparison result = CompareLists<int64_t>({INT64_MAX - 1}, {INT64_MAX}, {.rtol = 1});
  EXPECT_FALSE(result.matches);
  EXPECT_TRUE(Mentions(result.description, {"9223372036854775807, got 9223372036854775806"}));
}

TEST(CompareTest, SeesTheImaginaryPart) {
  const std::complex<float> value(1, 2);
  EXPECT_FALSE(CompareLists(std::vector{value}, std::vector{std::conj(value)}).matches);
}

TEST(CompareTest, FindsTheWorstElementThroughStrides) {
  const std::array<float, 6> transposed = {1, 9, 2.5F, 5, 3, 6};
  const std::array<float, 6> expected = {1, 2, 3, 4, 5, 6};
  const Comparison result = Compare(Tensor::Borrow(transposed.data(), {2, 3}, {1, 2}),
                                    Tensor::Borrow(expected.data(), {2, 3}), {});
  EXPECT_EQ(result.num_mismatches, 2);
  EXPECT_EQ(result.worst_index, (std::vector<int64_t>{1, 0}));
  EXPECT_TRUE(Mentions(result.description, {"2 of 6", "at [1, 0] expected 4, got 9"}));
}

TEST(CompareTest, DTypesAndSizesMustBeEqual) {
  EXPECT_EQ(CompareLists<float>({1}, {1, 1}).description, "expected float32[2], got float32[1]");
  EXPECT_FALSE(
      Compare(Tensor::Empty(DType::kInt8, {0}), Tensor::Empty(DType::kBool, {0}), {}).matches);
}

}  // namespace
}  // namespace aoti::io
