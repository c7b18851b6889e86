#include "aoti_shim/cpu/index/index_select.h"

#include <gtest/gtest.h>

#include <vector>

#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim::cpu {
namespace {

TEST(IndexSelectTest, PicksSlicesOfAView) {
  const Tensor x = Transpose(Iota({2, 3}), 0, 1);
  EXPECT_EQ(Values(IndexSelect(x, 0, VectorOf({2, 0}))), (std::vector<float>{2, 5, 0, 3}));
  EXPECT_EQ(Values(IndexSelect(x, -1, ScalarTensor(1))), (std::vector<float>{3, 4, 5}));
  EXPECT_EQ(IndexSelect(x, 1, VectorOf<int64_t>({})).sizes(), IntSpan({3, 0}));
  EXPECT_THROW(IndexSelect(x, 0, VectorOf({3})), Error);
  EXPECT_THROW(IndexSelect(x, 0, VectorOf({-1})), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
