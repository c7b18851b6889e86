#include "aoti_shim/cpu/norm/rms_norm.h"

#include <gtest/gtest.h>

#include "aoti_shim/core/test_tensors.h"

namespace aoti::shim::cpu {
namespace {

TEST(RmsNormTest, RefusesSizesThatDiffer) {
  EXPECT_THROW(RmsNorm(Iota({2, 3}), {2}, {}, {}), Error);
  EXPECT_THROW(RmsNorm(Iota({2, 3}), {3}, Iota({2}), {}), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
