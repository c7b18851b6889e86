#include "aoti_shim/cpu/scan/scan.h"

#include <gtest/gtest.h>

#include <vector>

#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim::cpu {
namespace {

TEST(ScanTest, SumsAlongEitherDimensionOfAView) {
  const Tensor x = Transpose(Iota({2, 3}), 0, 1);
  EXPECT_EQ(Values(Cumsum(x, 0, {})), (std::vector<float>{0, 3, 1, 7, 3, 12}));
  EXPECT_EQ(Values(Cumsum(x, -1, {})), (std::vector<float>{0, 3, 1, 5, 2, 7}));
  EXPECT_THROW(Cumsum(x, 2, {}), Error);
}

TEST(ScanTest, WidensBoolsAndIntegersUnlessToldOtherwise) {
  EXPECT_EQ(Cumsum(VectorOf({true, true}), 0, {}).dtype(), DType::kInt64);
  const Tensor bytes = VectorOf<int8_t>({100, -2});
  EXPECT_EQ(Values(Cumprod(bytes, 0, {})), (std::vector<float>{100, -200}));
  EXPECT_EQ(Values(Cumprod(bytes, 0, DType::kInt8)), (std::vector<float>{100, 56}));
}

TEST(ScanTest, TakesScalarsAndEmptyTensors) {
  EXPECT_EQ(Item<double>(Cumsum(ScalarTensor(2.5), -1, {})), 2.5);
  EXPECT_EQ(Cumsum(Iota({2, 0}), 1, {}).numel(), 0);
}

}  // namespace
}  // namespace aoti::shim::cpu
