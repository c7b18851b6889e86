#include "aoti_shim/cpu/reduce/reduce.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim::cpu {
namespace {

using Floats = std::vector<float>;

TEST(ReduceTest, SumsOverAnyDimensions) {
  const Tensor x = Iota({2, 3, 2});
  const Tensor y = Sum(x, IntSpan({-1, 0}), true, {});
  EXPECT_EQ(y.sizes(), IntSpan({1, 3, 1}));
  EXPECT_EQ(Values(y), (Floats{14, 22, 30}));
  EXPECT_EQ(Item<float>(Sum(x, {}, false, {})), 66);
  EXPECT_EQ(Values(Sum(Iota({0, 2}), IntSpan({0}), false, {})), (Floats{0, 0}));
  EXPECT_EQ(Item<float>(Sum(VectorOf<int8_t>({100, 100}), {}, false, {})), 200);
  EXPECT_THROW(Sum(x, IntSpan({0, -3}), false, {}), Error);
}

TEST(ReduceTest, SumOutConvertsBeforeItAdds) {
  const Tensor out = ScalarTensor(0);
  SumOut(VectorOf({1.5, 1.5}), {}, false, {}, out);
  EXPECT_EQ(Item<int>(out), 2);
  EXPECT_THROW(SumOut(Iota({2}), {}, true, {}, out), Error);
}

TEST(ReduceTest, AmaxKeepsNaNAndRefusesEmptyDimensions) {
  EXPECT_EQ(Values(Amax(Transpose(Iota({2, 3}), 0, 1), {1}, false)), (Floats{3, 4, 5}));
  EXPECT_TRUE(std::isnan(Item<float>(Amax(VectorOf({1.0F, NAN, 2.0F}), {}, false))));
  EXPECT_THROW(Amax(Iota({0, 2}), {0}, false), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
