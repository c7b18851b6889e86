#include "aoti_shim/core/geometry.h"

#include <gtest/gtest.h>

namespace aoti::shim {
namespace {

TEST(GeometryTest, LaysOutEachFormat) {
  EXPECT_EQ(DenseStrides({2, 0, 3}), (Dims{3, 3, 1}));
  EXPECT_EQ(DenseStrides({2, 3, 4, 5}, MemoryFormat::kChannelsLast), (Dims{60, 1, 15, 3}));
  EXPECT_EQ(DenseStrides({1, 2, 3, 4, 5}, MemoryFormat::kChannelsLast3d),
            (Dims{120, 1, 40, 10, 2}));
  EXPECT_THROW(DenseStrides({2, 3}, MemoryFormat::kChannelsLast), Error);
}

TEST(GeometryTest, KeepsTheOrderOfStridesWithGaps) {
  EXPECT_EQ(DenseStridesLike({2, 3, 4}, {2, 100, 8}), (Dims{1, 8, 2}));
  EXPECT_EQ(DenseStridesLike({2, 3}, {0, 1}), (Dims{3, 1}));
}

TEST(GeometryTest, TellsDenseFromContiguous) {
  EXPECT_TRUE(IsContiguous({2, 1, 3}, {3, 99, 1}));
  EXPECT_FALSE(IsContiguous({2, 3}, {1, 2}));
  EXPECT_TRUE(IsDense({2, 3}, {1, 2}));
  EXPECT_FALSE(IsDense({2, 3}, {4, 1}));
  EXPECT_FALSE(IsDense({2, 3}, {0, 1}));
}

TEST(GeometryTest, SuggestsChannelsLastOnlyWhereUnambiguous) {
  EXPECT_EQ(SuggestMemoryFormat({2, 3, 4, 5}, {60, 1, 15, 3}), MemoryFormat::kChannelsLast);
  EXPECT_EQ(SuggestMemoryFormat({2, 3, 1, 1}, {3, 1, 3, 3}), MemoryFormat::kChannelsLast);
  EXPECT_EQ(SuggestMemoryFormat({2, 3, 1, 1}, {3, 1, 1, 1}), MemoryFormat::kContiguous);
  EXPECT_EQ(SuggestMemoryFormat({2, 1, 1, 1}, {1, 1, 1, 1}), MemoryFormat::kContiguous);
}

TEST(GeometryTest, MeasuresSpansAndRefusesOverflow) {
  EXPECT_EQ(SpannedBytes({2, 3}, {10, 2}, 4), 60);
  EXPECT_EQ(SpannedBytes({0, 3}, {3, 1}, 4), 0);
  EXPECT_THROW(SpannedBytes({-1}, {1}, 4), Error);
  EXPECT_THROW(SpannedBytes({INT64_MAX, 2}, {0, 0}, 4), Error);
  EXPECT_THROW(SpannedBytes({2}, {INT64_MAX / 2}, 4), Error);
}

TEST(GeometryTest, Broadcasts) {
  EXPECT_EQ(BroadcastSizes({2, 1, 0}, {3, 1}), (Dims{2, 3, 0}));
  EXPECT_THROW(BroadcastSizes({2}, {3}), Error);
}

}  // namespace
}  // namespace aoti::shim
