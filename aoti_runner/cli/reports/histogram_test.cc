#include "aoti_runner/cli/reports/histogram.h"

#include <gtest/gtest.h>

namespace aoti::cli {
namespace {

TEST(HistogramTest, TakesTheNearestRank) {
  Histogram histogram;
  for (uint64_t value = 200; value > 0; --value) histogram.Add(value);
  EXPECT_EQ(histogram.count(), 200);
  EXPECT_EQ(histogram.Percentile(50), 100U);
  EXPECT_EQ(histogram.Percentile(99), 198U);
}

TEST(HistogramTest, MergesAnothersSamples) {
  Histogram low;
  Histogram high;
  for (uint64_t value = 1; value <= 200; ++value) (value <= 50 ? low : high).Add(value);
  low.Merge(high);
  EXPECT_EQ(low.count(), 200);
  EXPECT_EQ(low.Percentile(10), 20U);
  EXPECT_EQ(low.Percentile(50), 100U);
}

TEST(HistogramTest, IsAccurateAtEveryMagnitude) {
  for (uint64_t power = 1; power != 0; power <<= 1) {
    for (const uint64_t value : {power - 1, power, power + (power / 3)}) {
      Histogram histogram;
      histogram.Add(value);
      const auto exact = static_cast<double>(value);
      EXPECT_NEAR(static_cast<double>(histogram.Percentile(99)), exact, exact * 0.002);
    }
  }
}

}  // namespace
}  // namespace aoti::cli
