#include <gtest/gtest.h>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/embedding/embedding_bag.h"
#include "aoti_shim/cpu/grouped/grouped_mm.h"
#include "aoti_shim/cpu/pool/pool.h"
#include "aoti_shim/cpu/quantized/int8.h"
#include "aoti_shim/cpu/quantized/scaled_mm.h"
#include "aoti_shim/cpu/random/generator.h"
#include "aoti_shim/cuda/layers/embedding_bag.h"
#include "aoti_shim/cuda/layers/multinomial.h"
#include "aoti_shim/cuda/layers/pool.h"
#include "aoti_shim/cuda/layers/products.h"
#include "tests/cuda/support.h"
#include "tests/support/errors.h"

namespace aoti::shim::cuda {
namespace {

using LayersTest = CudaTest;

void ExpectBoth(const std::array<Tensor, 2>& actual, const std::array<Tensor, 2>& expected) {
  EXPECT_TRUE(Matches(actual[0], expected[0]));
  EXPECT_TRUE(Matches(actual[1], expected[1]));
}

TEST_F(LayersTest, PoolsInEitherLayout) {
  for (const DType dtype : {DType::kFloat32, DType::kBFloat16, DType::kFloat64}) {
    const Tensor image = Random({2, 3, 9, 8}, dtype);
    for (const auto& [axes, x] : {std::pair(2, image),
                                  {2, Clone(image, MemoryFormat::kChannelsLast)},
                                  {2, Select(image, 0, 1)},
                                  {3, Random({1, 2, 5, 6, 7}, dtype)}}) {
      const Tensor moved = ToGpu(x);
      for (const bool flag : {false, true}) {
        EXPECT_TRUE(Matches(AvgPool(axes, moved, {3}, {2}, {1}, true, flag, {}),
                            cpu::AvgPool(axes, x, {3}, {2}, {1}, true, flag, {})));
        ExpectBoth(MaxPool(axes, moved, {2}, {}, {1}, {2}, flag),
                   cpu::MaxPool(axes, x, {2}, {}, {1}, {2}, flag));
      }
      EXPECT_TRUE(Matches(AvgPool(axes, moved, {2}, {}, {0}, false, true, 5),
                          cpu::AvgPool(axes, x, {2}, {}, {0}, false, true, 5)));
      EXPECT_TRUE(Matches(AdaptiveAvgPool(axes, moved, {4}), cpu::AdaptiveAvgPool(axes, x, {4})));
      ExpectBoth(AdaptiveMaxPool(axes, moved, {4}), cpu::AdaptiveMaxPool(axes, x, {4}));
    }
  }
}

TEST_F(LayersTest, ReducesBagsAndRefusesBadOnes) {
  const Tensor indices = VectorOf<int64_t>({1, 4, 4, 0, 6, 1, 2});
  const Tensor offsets = VectorOf<int64_t>({0, 3, 3, 6});
  for (const DType dtype : {DType::kFloat32, DType::kFloat16}) {
    const Tensor weight = Random({7, 33}, dtype);
    for (const cpu::BagMode mode : {cpu::BagMode::kSum, cpu::BagMode::kMean, cpu::BagMode::kMax}) {
      for (const bool last : {false, true}) {
        const Tensor scales = mode == cpu::BagMode::kSum ? Random({7}, dtype) : Tensor();
        const auto actual = EmbeddingBag(ToGpu(weight), ToGpu(indices), ToGpu(offsets),
                                         ToGpu(scales), {mode, last, 6});
        const auto expected = cpu::EmbeddingBag(weight, indices, offsets, scales, {mode, last, 6});
        ExpectBoth({actual[0], actual[1]}, {expected[0], expected[1]});
      }
    }
  }
  const Tensor weight = ToGpu(Random({7, 2}));
  EXPECT_THROW(EmbeddingBag(Narrow(weight, 0, 0, 6), ToGpu(indices), ToGpu(offsets), {}, {}),
               Error);
  EXPECT_THROW(EmbeddingBag(weight, ToGpu(indices), ToGpu(VectorOf<int64_t>({0, 9})), {}, {}),
               Error);
}

// The second depth is one that tensor cores do not take.
TEST_F(LayersTest, MultipliesFactorsOfEightBits) {
  for (const int64_t depth : {64, 7}) {
    const Tensor a = Random({32, depth}, DType::kInt8);
    const Tensor b = Random({depth, 48}, DType::kInt8);
    const Tensor expected = Tensor::Empty(DType::kInt32, {32, 48});
    const Tensor actual = ToGpu(expected);
    cpu::IntMmOut(expected, a, b);
    IntMmOut(actual, ToGpu(a), ToGpu(b));
    EXPECT_TRUE(Matches(actual, expected));

    const Tensor x = Cast(Random({32, depth}), DType::kFloat8E4M3FN);
    const Tensor w = Transpose(Cast(Random({48, depth}), DType::kFloat8E5M2), 0, 1);
    const Tensor bias = Random({48}, DType::kBFloat16);
    for (const auto& [rows, columns] :
         {std::pair(ScalarTensor(0.5F), ScalarTensor(3.0F)), {Random({32, 1}), Random({1, 48})}}) {
      EXPECT_TRUE(Matches(ScaledMm(ToGpu(x), ToGpu(w), ToGpu(rows), ToGpu(columns), ToGpu(bias), {},
                                   DType::kBFloat16),
                          cpu::ScaledMm(x, w, rows, columns, bias, {}, DType::kBFloat16)));
    }
  }
}

TEST_F(LayersTest, MultipliesAFloat8ResultByItsScale) {
  const Tensor ones = Contiguous(Expand(Cast(ScalarTensor(1.0F), DType::kFloat8E4M3FN), {16, 16}));
  const Tensor one = ToGpu(ScalarTensor(1.0F));
  const Tensor result = ScaledMm(ToGpu(ones), Transpose(ToGpu(ones), 0, 1), one, one, {},
                                 ToGpu(ScalarTensor(0.5F)), {});
  EXPECT_EQ(Values(ToHost(result)), std::vector<float>(256, 8));
}

TEST_F(LayersTest, MultipliesEachGroupAndAlignsTheRows) {
  const Tensor tokens = Random({9, 8}, DType::kBFloat16);
  const Tensor experts = Random({3, 8, 5}, DType::kBFloat16);
  const Tensor ends = VectorOf<int32_t>({2, 2, 8});
  const Tensor actual = GroupedMm(ToGpu(tokens), ToGpu(experts), ToGpu(ends), {}, {});
  EXPECT_EQ(actual.strides(), IntSpan({8, 1}));
  EXPECT_TRUE(Matches(Contiguous(actual), cpu::GroupedMm(tokens, experts, ends, {}, {})));
}

TEST_F(LayersTest, DrawsByTheWeightsAndByTheSeed) {
  const Tensor weights = ToGpu(View(VectorOf<float>({0, 3, 0, 1, 0, 0, 0, 0, 0, 5}), {2, 5}));
  const auto draw = [&] {
    cpu::Generator::Current().Seed(1);
    return Values(ToHost(Multinomial(weights, 2000, true)));
  };
  const std::vector<float> drawn = draw();
  EXPECT_EQ(drawn, draw());
  EXPECT_NEAR(std::ranges::count(drawn, 1), 1500, 100);
  EXPECT_EQ(std::ranges::count(drawn, 1) + std::ranges::count(drawn, 3), 2000);
  EXPECT_EQ(std::ranges::count(drawn, 4), 2000);
  const std::vector<float> distinct = Values(ToHost(Multinomial(Select(weights, 0, 0), 2, false)));
  EXPECT_EQ(distinct[0] + distinct[1], 4);
  for (const float bad : {-1.0F, NAN, INFINITY, 0.0F}) {
    EXPECT_THROW(Multinomial(ToGpu(VectorOf<float>({0, bad})), 1, false), Error) << bad;
  }
}

}  // namespace
}  // namespace aoti::shim::cuda
