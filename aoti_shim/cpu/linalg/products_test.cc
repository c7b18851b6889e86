#include "aoti_shim/cpu/linalg/products.h"

#include <gtest/gtest.h>

#include <vector>

#include "aoti_shim/core/test_tensors.h"

namespace aoti::shim::cpu {
namespace {

using Floats = std::vector<float>;

TEST(ProductsTest, MatmulTakesEveryCombinationOfRanks) {
  const Tensor v = Iota({2});
  EXPECT_EQ(Matmul(v, v).rank(), 0);
  EXPECT_EQ(Values(Matmul(v, Iota({2, 2, 2}))), (Floats{2, 3, 6, 7}));
  EXPECT_EQ(Values(Matmul(Iota({2, 2, 2}), v)), (Floats{1, 3, 5, 7}));
  const Tensor y = Matmul(Iota({2, 1, 1, 2}), Iota({3, 2, 1}));
  EXPECT_EQ(y.sizes(), IntSpan({2, 3, 1, 1}));
  EXPECT_EQ(Values(y), (Floats{1, 3, 5, 3, 13, 23}));
  EXPECT_EQ(Values(Matmul(Iota({2, 0}), Iota({0}))), (Floats{0, 0}));
  EXPECT_THROW(Matmul(v, Iota({3})), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
