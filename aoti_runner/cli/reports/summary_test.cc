#include "aoti_runner/cli/reports/summary.h"

#include <gtest/gtest.h>

#include <array>
#include <cmath>

namespace aoti::cli {
namespace {

TEST(SummaryTest, CountsNansApartAndShowsTheFirstValues) {
  const std::array<float, 9> values = {NAN, 2, -1.5F, 3, 4, 5, 6, 7, 8.5F};
  EXPECT_EQ(Summarize("y", Tensor::Borrow(values.data(), {3, 3})),
            "y: float32[3, 3]  min -1.5  max 8.5  mean 4.25  (1 NaN)\n"
            "  [nan, 2, -1.5, 3, 4, 5, 6, 7, ...]\n");
}

TEST(SummaryTest, PrintsIntegersExactly) {
  const std::array<int64_t, 2> values = {INT64_MIN + 1, INT64_MIN};
  EXPECT_EQ(Summarize("y", Tensor::Borrow(values.data(), {2})),
            "y: int64[2]  min -9223372036854775808  max -9223372036854775807  mean -9.22337e+18\n"
            "  [-9223372036854775807, -9223372036854775808]\n");
}

TEST(SummaryTest, HasNoStatisticsForEmptyOrComplexTensors) {
  EXPECT_EQ(Summarize("y", Tensor::Empty(DType::kBool, {0, 2})), "y: bool[0, 2]\n  []\n");
  const std::complex<float> value(1, -2);
  EXPECT_EQ(Summarize("y", Tensor::Borrow(&value, {})), "y: complex64[]\n  [1-2j]\n");
}

}  // namespace
}  // namespace aoti::cli
