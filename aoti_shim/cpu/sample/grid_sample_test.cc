#include "aoti_shim/cpu/sample/grid_sample.h"

#include <gtest/gtest.h>

#include "aoti_shim/core/test_tensors.h"

namespace aoti::shim::cpu {
namespace {

TEST(GridSampleTest, ReadsNothingAtPointsFarOutside) {
  const Tensor grid = Zeros(DType::kFloat32, {1, 1, 1, 1, 3});
  const Tensor volume = Iota({1, 1, 2, 2, 2});
  EXPECT_EQ(Values(GridSample(3, volume, grid, 0, 0, false)), std::vector<float>{3.5});
  Fill(grid, 1e30F);
  EXPECT_EQ(Values(GridSample(3, volume, grid, 0, 0, false)), std::vector<float>{0});
}

TEST(GridSampleTest, RefusesBadGridsAndModes) {
  const Tensor volume = Iota({1, 1, 2, 2, 2});
  EXPECT_THROW(GridSample(3, volume, Iota({1, 1, 1, 1, 2}), 0, 0, false), Error);
  EXPECT_THROW(GridSample(3, volume, Iota({1, 1, 1, 1, 3}), 2, 0, false), Error);
  EXPECT_THROW(GridSample(3, volume, Iota({1, 1, 1, 1, 3}), 0, 3, false), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
