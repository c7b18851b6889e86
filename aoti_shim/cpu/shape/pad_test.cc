#include "aoti_shim/cpu/shape/pad.h"

#include <gtest/gtest.h>

#include <vector>

#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim::cpu {
namespace {

using Floats = std::vector<float>;

TEST(PadTest, PadsAndCropsInEveryMode) {
  const Tensor x = Iota({1, 4});
  EXPECT_EQ(Values(Pad(x, {2, -1}, "constant", 9)), (Floats{9, 9, 0, 1, 2}));
  EXPECT_EQ(Values(Pad(x, {2, 1}, "reflect", {})), (Floats{2, 1, 0, 1, 2, 3, 2}));
  EXPECT_EQ(Values(Pad(x, {-1, 2}, "replicate", {})), (Floats{1, 2, 3, 3, 3}));
  EXPECT_EQ(Values(Pad(x, {2, -1}, "circular", {})), (Floats{1, 2, 0, 1, 2}));
  EXPECT_THROW(Pad(x, {4, 0}, "reflect", {}), Error);
  EXPECT_THROW(Pad(x, {1, 1}, "mirror", {}), Error);
  EXPECT_THROW(Pad(x, {1}, "constant", {}), Error);
}

TEST(PadTest, KeepsChannelsLastUnlessCircular) {
  const Tensor x = Permute(Iota({1, 2, 2, 3}), {0, 3, 1, 2});
  EXPECT_EQ(Pad(x, {1, 1, 0, 0}, "constant", {}).strides(), IntSpan({24, 1, 12, 3}));
  EXPECT_EQ(Pad(x, {1, 1, 0, 0}, "reflect", {}).strides(), IntSpan({24, 1, 12, 3}));
  EXPECT_EQ(Pad(x, {1, 1, 0, 0, 0, 0}, "replicate", {}).strides(), IntSpan({24, 1, 12, 3}));
  EXPECT_EQ(Pad(x, {1, 1, 0, 0}, "circular", {}).strides(), IntSpan({24, 8, 4, 1}));
}

}  // namespace
}  // namespace aoti::shim::cpu
