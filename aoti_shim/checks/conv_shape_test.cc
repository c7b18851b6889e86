#include "aoti_shim/checks/conv_shape.h"

#include <gtest/gtest.h>

#include <string>

#include "base/fail.h"

namespace aoti::shim::cpu {
namespace {

Tensor Floats(IntSpan sizes) { return Tensor::Empty(DType::kFloat32, sizes); }

Tensor Floats(IntSpan sizes, IntSpan strides) {
  return Tensor::EmptyStrided(DType::kFloat32, sizes, strides);
}

struct Arguments {
  Tensor input = Floats({2, 4, 9, 9});
  Tensor weight = Floats({6, 4, 3, 3});
  Tensor bias;
  Dims stride = {1};
  Dims padding = {0};
  Dims dilation = {1};
  bool transposed = false;
  Dims output_padding = {0};
  int64_t groups = 1;
};

ConvShape Check(const Arguments& a) {
  return CheckConvolution(a.input, a.weight, a.bias, a.stride, a.padding, a.dilation, a.transposed,
                          a.output_padding, a.groups);
}

std::string Sizes(const Arguments& a) { return Concat(Check(a).output_sizes); }

std::string Strides(const Arguments& a) {
  return Concat(ConvOutputStrides(a.input, a.weight, Check(a)));
}

::testing::AssertionResult Refuses(const Arguments& a, const std::string& words) {
  try {
    Check(a);
  } catch (const Error& error) {
    return ::testing::AssertionResult(std::string(error.what()).find(words) != std::string::npos)
           << error.what();
  }
  return ::testing::AssertionFailure() << "accepted";
}

TEST(ConvShapeTest, ComputesOutputSizes) {
  EXPECT_EQ(Sizes({}), "[2, 6, 7, 7]");
  EXPECT_EQ(Sizes({.stride = {2, 3}, .padding = {1}, .dilation = {1, 2}}), "[2, 6, 5, 3]");
  EXPECT_EQ(Sizes({.weight = Floats({4, 3, 3, 3}),
                   .stride = {2},
                   .padding = {1},
                   .transposed = true,
                   .output_padding = {0, 1},
                   .groups = 2}),
            "[2, 6, 17, 18]");
  EXPECT_EQ(Sizes({.input = Floats({2, 0, 9, 9}), .weight = Floats({6, 0, 3, 3})}), "[2, 0, 7, 7]");
}

TEST(ConvShapeTest, EitherOperandMakesAnImageChannelsLast) {
  EXPECT_EQ(Strides({}), "[294, 49, 7, 1]");
  EXPECT_EQ(Strides({.input = Floats({2, 4, 9, 9}, {324, 1, 36, 4})}), "[294, 1, 42, 6]");
  EXPECT_EQ(Strides({.weight = Floats({6, 4, 3, 3}, {36, 1, 12, 4})}), "[294, 1, 42, 6]");
}

TEST(ConvShapeTest, StridesOfSizeOneAxesDecide) {
  EXPECT_EQ(Strides({.weight = Floats({6, 4, 1, 1}, {4, 1, 1, 1})}), "[486, 81, 9, 1]");
  EXPECT_EQ(Strides({.weight = Floats({6, 4, 1, 1}, {4, 1, 4, 4})}), "[486, 1, 54, 6]");
}

TEST(ConvShapeTest, OnlyTheWeightMakesASequenceChannelsLast) {
  EXPECT_EQ(Strides({.input = Floats({2, 4, 9}, {36, 1, 4}), .weight = Floats({6, 4, 3})}),
            "[42, 7, 1]");
  EXPECT_EQ(Strides({.input = Floats({2, 4, 9}), .weight = Floats({6, 4, 3}, {12, 1, 4})}),
            "[42, 1, 6]");
}

TEST(ConvShapeTest, ASmallSingleVolumeIsContiguous) {
  const Tensor weight = Floats({6, 4, 3, 3, 3}, {108, 1, 36, 12, 4});
  EXPECT_EQ(Strides({.input = Floats({2, 4, 4, 4, 4}), .weight = weight}), "[48, 1, 24, 12, 6]");
  EXPECT_EQ(Strides({.input = Floats({1, 4, 4, 4, 4}), .weight = weight}), "[48, 8, 4, 2, 1]");
}

TEST(ConvShapeTest, NamesWhatIsWrong) {
  EXPECT_TRUE(Refuses({.input = Floats({4, 9, 9})}, "an input of rank 4"));
  EXPECT_TRUE(Refuses({.weight = Floats({6, 4})}, "a weight of rank 3, 4 or 5"));
  EXPECT_TRUE(Refuses({.input = Floats({2, 5, 9, 9})}, "4 channels"));
  EXPECT_TRUE(Refuses({.input = Floats({2, 4, 2, 9})}, "the kernel spans 3"));
  EXPECT_TRUE(Refuses({.input = Floats({2, 4, 0, 9}), .padding = {2}}, "spatial sizes"));
  EXPECT_TRUE(Refuses({.bias = Floats({5})}, "a bias of shape [6]"));
  EXPECT_TRUE(Refuses({.bias = Tensor::Empty(DType::kFloat64, {6})}, "got float64[6]"));
  EXPECT_TRUE(Refuses({.stride = {0}}, "stride between 1"));
  EXPECT_TRUE(Refuses({.stride = {1, 1, 1}}, "stride to have one value"));
  EXPECT_TRUE(Refuses({.padding = {-1}}, "padding between 0"));
  EXPECT_TRUE(Refuses({.dilation = {INT64_MAX}}, "dilation between 1"));
  EXPECT_TRUE(Refuses({.groups = 0}, "groups"));
  EXPECT_TRUE(Refuses({.groups = 4}, "groups"));
  const Tensor square = Floats({4, 4, 3, 3});
  EXPECT_TRUE(Refuses({.weight = square, .transposed = true, .output_padding = {1}}, "below"));
  EXPECT_TRUE(Refuses({.weight = square, .padding = {6}, .transposed = true}, "leaves no output"));
}

}  // namespace
}  // namespace aoti::shim::cpu
