#include "aoti_shim/cpu/pool/pool.h"

#include <gtest/gtest.h>

#include <limits>

#include "aoti_shim/core/test_tensors.h"

namespace aoti::shim::cpu {
namespace {

TEST(PoolTest, RefusesWindowsThatDoNotFit) {
  const Tensor image = Iota({1, 4, 4});
  EXPECT_EQ(Values(MaxPool(2, image, {4}, {}, {0}, {1}, false)[0]), std::vector<float>{15});
  EXPECT_THROW(MaxPool(2, image, {5}, {}, {0}, {1}, false), Error);
  EXPECT_THROW(MaxPool(2, image, {2}, {0}, {0}, {1}, false), Error);
  EXPECT_THROW(MaxPool(2, image, {2}, {}, {2}, {1}, false), Error);
  EXPECT_THROW(MaxPool(3, image, {2}, {}, {0}, {1}, false), Error);
  EXPECT_THROW(AvgPool(2, image, {2}, {}, {0}, false, true, 0), Error);
}

TEST(PoolTest, RefusesRandomSamplesThatWouldLeaveTheInput) {
  const Tensor samples = Zeros(DType::kFloat32, {1, 1, 2});
  Fill(samples, std::numeric_limits<float>::quiet_NaN());
  EXPECT_THROW(FractionalMaxPool(2, Iota({1, 8, 8}), {2, 2}, {3, 3}, samples), Error);
}

TEST(PoolTest, RefusesToUnpoolOutOfRange) {
  const Tensor values = Iota({1, 2, 2});
  EXPECT_THROW(MaxUnpool(2, values, Cast(values, DType::kInt64), {1, 3}), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
