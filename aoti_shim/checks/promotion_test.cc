#include "aoti_shim/checks/promotion.h"

#include <gtest/gtest.h>

#include "aoti_shim/core/test_tensors.h"

namespace aoti::shim::cpu {
namespace {

TEST(PromotionTest, PromotesPairsOfDTypes) {
  using enum DType;
  EXPECT_EQ(PromoteTypes(kUInt8, kInt8), kInt16);
  EXPECT_EQ(PromoteTypes(kInt64, kFloat16), kFloat16);
  EXPECT_EQ(PromoteTypes(kBFloat16, kFloat16), kFloat32);
  EXPECT_EQ(PromoteTypes(kFloat64, kComplex64), kComplex128);
  EXPECT_THROW(PromoteTypes(kUInt32, kInt64), Error);
}

TEST(PromotionTest, ScalarsCountOnlyByTheirCategory) {
  const Tensor bytes = VectorOf<int8_t>({1});
  const Tensor floats = Iota({1});
  const Tensor wide = ScalarTensor(1.0);
  EXPECT_EQ(ResultType({&floats, &wide}), DType::kFloat32);
  EXPECT_EQ(ResultType({&bytes, &wide}), DType::kFloat64);
  EXPECT_EQ(ResultType(bytes, 1000), DType::kInt8);
  EXPECT_EQ(ResultType(bytes, 1.0), DType::kFloat32);
}

}  // namespace
}  // namespace aoti::shim::cpu
