#include "aoti_shim/cpu/factory/factory.h"

#include <gtest/gtest.h>

#include <vector>

#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim::cpu {
namespace {

TEST(FactoryTest, FullTakesItsDTypeFromTheValueAndRefusesOverflow) {
  EXPECT_EQ(Full({2}, 3, {}, {}, {}, {}).dtype(), DType::kInt64);
  EXPECT_EQ(Full({2}, true, {}, {}, {}, {}).dtype(), DType::kBool);
  EXPECT_EQ(Values(Full({2}, -1, DType::kUInt8, {}, {}, {})), (std::vector<float>{255, 255}));
  EXPECT_THROW(Full({2}, 128, DType::kInt8, {}, {}, {}), Error);
  EXPECT_THROW(Full({2}, 1e300, {}, {}, {}, {}), Error);
  EXPECT_THROW(Full({-2}, 0, {}, {}, {}, {}), Error);
}

TEST(FactoryTest, FillsViewsWithGapsAndRepeats) {
  const Tensor x = Iota({2, 2});
  FillInPlace(Expand(Select(x, 1, 0), {3, 2}), 7.5);
  ZeroInPlace(Select(x, 0, 1));
  EXPECT_EQ(Values(x), (std::vector<float>{7.5, 1, 0, 0}));
}

}  // namespace
}  // namespace aoti::shim::cpu
