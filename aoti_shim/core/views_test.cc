#include "aoti_shim/core/views.h"

#include <gtest/gtest.h>

#include <complex>
#include <vector>

#include "aoti_shim/core/test_tensors.h"

namespace aoti::shim {
namespace {

using Floats = std::vector<float>;

TEST(ViewsTest, SlicesAsPythonDoes) {
  const Tensor x = Iota({6});
  EXPECT_EQ(Values(Slice(x, 0, 1, std::nullopt, 2)), (Floats{1, 3, 5}));
  EXPECT_EQ(Values(Slice(x, -1, -2, INT64_MAX, 1)), (Floats{4, 5}));
  EXPECT_EQ(Slice(x, 0, 4, 2, 1).numel(), 0);
  EXPECT_EQ(Values(Select(Iota({2, 3}), 1, -1)), (Floats{2, 5}));
  EXPECT_THROW(Narrow(x, 0, 5, 2), Error);
}

TEST(ViewsTest, ReshapesWithoutCopyingWhereStridesAllow) {
  const Tensor gapped = Narrow(Iota({2, 8}), 1, 0, 4);
  const Tensor split = Reshape(gapped, {2, -1, 2});
  EXPECT_EQ(split.data(), gapped.data());
  EXPECT_EQ(Dims(split.strides()), (Dims{8, 2, 1}));

  const Tensor merged = Reshape(gapped, {8});
  EXPECT_NE(merged.data(), gapped.data());
  EXPECT_EQ(Values(merged), (Floats{0, 1, 2, 3, 8, 9, 10, 11}));
  EXPECT_THROW(Reshape(gapped, {3, -1}), Error);
}

TEST(ViewsTest, PermutesAndExpands) {
  EXPECT_EQ(Values(Permute(Iota({2, 2}), {1, 0})), (Floats{0, 2, 1, 3}));
  EXPECT_EQ(Values(Expand(Iota({2, 1}), {1, 2, 2})), (Floats{0, 0, 1, 1}));
  EXPECT_THROW(Permute(Iota({2, 2}), {0, -2}), Error);
  EXPECT_THROW(Expand(Iota({2}), {3}), Error);
}

TEST(ViewsTest, CrossesBetweenRealAndComplex) {
  const Tensor complex = ViewAsComplex(Iota({2, 2}));
  EXPECT_EQ(complex.data<std::complex<float>>()[1], std::complex<float>(2, 3));
  EXPECT_EQ(Values(ViewAsReal(Narrow(complex, 0, 1, 1))), (Floats{2, 3}));
  EXPECT_THROW(ViewAsDType(Iota({3}), DType::kInt64), Error);
}

TEST(ViewsTest, HandlesRanksBeyondTheInlineSize) {
  const Tensor deep = Transpose(Iota({2, 1, 1, 1, 1, 1, 1, 1, 2}), 0, 8);
  EXPECT_EQ(Values(Unsqueeze(deep, 3)), (Floats{0, 2, 1, 3}));
}

TEST(ViewsTest, FlattenCopiesWhereViewRefuses) {
  const Tensor x = Transpose(Iota({2, 3, 4}), 0, 1);
  EXPECT_EQ(View(x, {3, 2, -1, 2}).strides(), IntSpan({4, 12, 2, 1}));
  EXPECT_THROW(View(x, {6, 4}), Error);
  EXPECT_EQ(Flatten(x, 0, -2).sizes(), IntSpan({6, 4}));
  EXPECT_THROW(Flatten(x, 2, 1), Error);
}

}  // namespace
}  // namespace aoti::shim
