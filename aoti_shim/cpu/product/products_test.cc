#include "aoti_shim/cpu/product/products.h"

#include <gtest/gtest.h>

#include "aoti_shim/core/test_tensors.h"

namespace aoti::shim::cpu {
namespace {

TEST(ProductsTest, AddbmmRefusesBatchesThatOnlyAgreeOnceFlattened) {
  EXPECT_THROW(Addbmm(Iota({1}), Iota({2, 4, 3}), Iota({3, 2, 4}), 1, 1), Error);
}

TEST(ProductsTest, AddmvRefusesAMatrixAsAddend) {
  EXPECT_THROW(Addmv(Iota({2, 1}), Iota({2, 3}), Iota({3}), 1, 1), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
