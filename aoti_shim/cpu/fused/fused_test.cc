// What the frozen fixtures cannot reach. They compare every post-op with eager PyTorch.

#include <aoti/error.h>
#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/fused/convolution.h"
#include "aoti_shim/cpu/fused/linear.h"
#include "aoti_shim/cpu/post_ops/post_ops.h"

namespace aoti::shim::cpu {
namespace {

Tensor Full(IntSpan sizes, float value, DType dtype = DType::kFloat32) {
  Tensor tensor = Tensor::Empty(dtype, sizes);
  Fill(tensor, value);
  return tensor;
}

float Last(const Tensor& tensor) { return Item<float>(Select(Flatten(tensor, 0, -1), 0, -1)); }

float Activated(const char* name, float x) {
  const Tensor values = Full({19}, x);
  ApplyPostOps(values, {.activation = ParseActivation(name, {0.5, 2}, "")});
  return Last(values);
}

TEST(PostOpsTest, KeepsNanAndSaturates) {
  for (const char* name : {"relu", "leaky_relu", "hardtanh", "hardsigmoid", "hardswish", "sigmoid",
                           "swish", "tanh", "gelu"}) {
    EXPECT_TRUE(std::isnan(Activated(name, std::numeric_limits<float>::quiet_NaN()))) << name;
  }
  EXPECT_EQ(Activated("sigmoid", -INFINITY), 0);
  EXPECT_EQ(Activated("sigmoid", INFINITY), 1);
  EXPECT_EQ(Activated("tanh", -INFINITY), -1);
  EXPECT_EQ(Activated("gelu", 1e30F), 1e30F);
  EXPECT_EQ(Activated("gelu", -1e30F), 0);
}

TEST(PostOpsTest, RefusesUnknownNamesAndMissingScalars) {
  EXPECT_THROW(ParseActivation("mish", {}, ""), Error);
  EXPECT_THROW(ParseActivation("gelu", {}, "fast"), Error);
  EXPECT_THROW(ParseActivation("hardtanh", {1.0}, ""), Error);
  EXPECT_THROW(ParseBinary("pow"), Error);
}

TEST(FusedConvolutionTest, AccumulatesInAnyLayoutAndDType) {
  for (const DType dtype : {DType::kFloat32, DType::kBFloat16, DType::kFloat16}) {
    for (const MemoryFormat format : {MemoryFormat::kContiguous, MemoryFormat::kChannelsLast}) {
      const Tensor input = Full({2, 4, 5, 5}, 1, dtype);
      const Tensor weight = Full({4, 4, 3, 3}, 2, dtype);
      const Tensor other = Clone(Full({2, 4, 5, 5}, 3, dtype), format);
      ConvolutionBinaryInPlace(other, input, weight, {}, {1}, {1}, {1}, 1, "add", 1.0, {});
      EXPECT_EQ(Last(other), 35);
      ConvolutionBinaryInPlace(other, other, Full({4, 4, 1, 1}, 1, dtype), {}, {0}, {1}, {1}, 1,
                               "add", 1.0, {});
      EXPECT_EQ(Last(other), 175);
    }
  }
}

TEST(FusedConvolutionTest, RefusesOperandsThatDoNotFit) {
  const Tensor input = Full({1, 4, 5, 5}, 1);
  const Tensor weight = Full({4, 4, 3, 3}, 1);
  EXPECT_THROW(ConvolutionBinary(input, input, weight, {}, {0}, {1}, {1}, 1, "add", 1.0, {}),
               Error);
  EXPECT_THROW(ConvolutionBinary(input, input, weight, {}, {1}, {1}, {1}, 1, "add", 2.0, {}),
               Error);
  EXPECT_THROW(ConvolutionBinaryInPlace(Full({1, 4, 1, 1}, 1), input, weight, {}, {1}, {1}, {1}, 1,
                                        "add", 1.0, {}),
               Error);
}

TEST(FusedLinearTest, TakesVectorsAndEmptyInputs) {
  const Tensor weight = Full({3, 4}, 2);
  EXPECT_EQ(Last(LinearPointwise(Full({4}, 1), weight, Full({3}, 1), {})), 9);
  EXPECT_EQ(LinearBinary(Full({2, 0, 4}, 1), Full({3}, 1), weight, {}, "mul").sizes(),
            IntSpan({2, 0, 3}));
  EXPECT_THROW(LinearPointwise(Full({2, 5}, 1), weight, {}, {}), Error);
  EXPECT_THROW(LinearBinary(Full({2, 4}, 1), Full({4}, 1), weight, {}, "add"), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
