#include "aoti_shim/cpu/grouped/grouped_mm.h"

#include <gtest/gtest.h>

#include <vector>

#include "aoti_shim/core/test_tensors.h"

namespace aoti::shim::cpu {
namespace {

using Floats = std::vector<float>;

Floats Multiply(IntSpan a, IntSpan b, const Tensor& ends) {
  return Values(GroupedMm(Iota(a), Iota(b), ends, {}, std::nullopt));
}

TEST(GroupedMmTest, CutsWhicheverOperandsAreMatrices) {
  EXPECT_EQ(Multiply({4, 2}, {3, 2, 1}, VectorOf({1, 1, 3})), (Floats{1, 23, 41, 0}));
  EXPECT_EQ(Multiply({2, 1, 2}, {2, 3}, VectorOf({1, 3})), (Floats{3, 14, 19}));
  EXPECT_EQ(Multiply({1, 4}, {4, 1}, VectorOf({2, 2, 4})), (Floats{1, 0, 13}));
  EXPECT_EQ(Multiply({2, 1, 2}, {2, 2, 1}, {}), (Floats{1, 13}));
}

TEST(GroupedMmTest, RefusesOffsetsThatDoNotDescribeTheGroups) {
  for (const Tensor& ends : {VectorOf({3, 2}), VectorOf({-1, 2}), VectorOf({2, 5}), VectorOf({4}),
                             VectorOf({1.0F, 4.0F}), Tensor()}) {
    EXPECT_THROW(Multiply({4, 2}, {2, 2, 1}, ends), Error);
  }
}

}  // namespace
}  // namespace aoti::shim::cpu
