#include "aoti_shim/core/copy.h"

#include <gtest/gtest.h>

#include <complex>
#include <vector>

#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim {
namespace {

TEST(CopyTest, TransposesALargeTensorOnSeveralThreads) {
  const ThreadCountScope threads(3);
  const std::vector<float> values = Values(Permute(Iota({37, 61, 53}), {2, 0, 1}));
  for (int64_t i = 0; i < 37L * 61 * 53; ++i) {
    ASSERT_EQ(values[i], i % (37L * 61) * 53 + i / (37L * 61));
  }
}

TEST(CopyTest, ConvertsBetweenEveryPairOfDTypes) {
  const Tensor powers = VectorOf<float>({1, 2, 8});
  for (const DTypeInfo& from : kDTypes) {
    for (const DTypeInfo& to : kDTypes) {
      if (from.dtype == DType::kFloat4E2M1FNx2 || to.dtype == DType::kFloat4E2M1FNx2) continue;
      const bool via_bool = IsBool(from.dtype) || IsBool(to.dtype);
      EXPECT_EQ(Values(Cast(Cast(powers, from.dtype), to.dtype)),
                via_bool ? std::vector<float>(3, 1) : Values(powers))
          << from.name << " to " << to.name;
    }
  }
}

TEST(CopyTest, KeepsWideIntegersExactAndTruncatesFloats) {
  EXPECT_EQ(Item<uint64_t>(ScalarTensor(INT64_MAX)), uint64_t{INT64_MAX});
  EXPECT_EQ(Item<int32_t>(ScalarTensor(-2.9)), -2);
  EXPECT_TRUE(Item<bool>(ScalarTensor(std::complex<float>(0, 1))));
}

TEST(CopyTest, CopiesBetweenOverlappingViews) {
  const Tensor x = Iota({2, 2});
  Copy(x, Transpose(x, 0, 1));
  EXPECT_EQ(Values(x), (std::vector<float>{0, 2, 1, 3}));
}

TEST(CopyTest, ClonesKeepTheOrderOfStrides) {
  const Tensor gapped = Transpose(Narrow(Iota({2, 4}), 1, 1, 3), 0, 1);
  EXPECT_EQ(Dims(Clone(gapped).strides()), (Dims{1, 3}));
  EXPECT_EQ(Dims(CloneWithStrides(gapped).strides()), (Dims{1, 4}));
  EXPECT_EQ(Values(CloneWithStrides(gapped)), Values(gapped));
}

TEST(CopyTest, RefusesToWriteToConstantsAndRepeatedElements) {
  float weight = 1;
  const Storage constant(&weight, sizeof(weight), {}, StorageKind::kConstantWeight);
  EXPECT_THROW(Zero(Tensor(constant, DType::kFloat32, {}, {})), Error);
  EXPECT_THROW(Fill(Expand(Iota({1}), {2}), 1.0), Error);
  EXPECT_EQ(weight, 1);
}

}  // namespace
}  // namespace aoti::shim
