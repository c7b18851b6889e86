#include "aoti_shim/cpu/shape/convert.h"

#include <gtest/gtest.h>

#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"

namespace aoti::shim::cpu {
namespace {

TEST(ConvertTest, ToCopiesOnlyWhenItMust) {
  const Tensor x = Transpose(Iota({2, 3}), 0, 1);
  EXPECT_EQ(To(x, DType::kFloat32, {}, Device(), {}, false, false, {}).data(), x.data());
  EXPECT_NE(To(x, {}, {}, {}, {}, false, true, {}).data(), x.data());
  const Tensor y = To(x, DType::kInt32, {}, {}, {}, false, false, {});
  EXPECT_EQ(y.strides(), x.strides());
  EXPECT_EQ(Values(y), Values(x));
  EXPECT_THROW(To(x, {}, Layout::kSparseCoo, {}, {}, false, false, {}), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
