#include "aoti_shim/cpu/distance/distance.h"

#include <gtest/gtest.h>

#include "aoti_shim/core/test_tensors.h"

namespace aoti::shim::cpu {
namespace {

TEST(DistanceTest, RefusesUnequalRowsAndNegativePowers) {
  EXPECT_THROW(Cdist(Iota({2, 3}), Iota({2, 4}), 2), Error);
  EXPECT_THROW(Pdist(Iota({2, 3}), -1), Error);
  EXPECT_THROW(Pdist(Iota({3}), 2), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
