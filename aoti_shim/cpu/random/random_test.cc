// The differential test in tests/operators compares seeded draws with PyTorch's.
// These cover the draws that agree only in distribution, and sharing a generator.

#include "aoti_shim/cpu/random/random.h"

#include <gtest/gtest.h>

#include <numeric>
#include <thread>
#include <vector>

#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/cpu/random/generator.h"

namespace aoti::shim::cpu {
namespace {

class RandomTest : public ::testing::Test {
 protected:
  RandomTest() { generator_.Seed(1); }

  static Tensor Many() { return Tensor::Empty(DType::kFloat32, {200, 200}); }

  static double Mean(const Tensor& tensor) {
    const std::vector<double> values = Values<double>(tensor);
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
  }

 private:
  Generator generator_;
  Generator::Scope scope_{generator_};
};

TEST_F(RandomTest, ExponentialAndBernoulliHaveTheirMeans) {
  EXPECT_NEAR(Mean(FillExponential(Many(), 4)), 0.25, 0.01);
  EXPECT_NEAR(Mean(FillBernoulli(Many(), ScalarTensor(0.3))), 0.3, 0.01);
}

TEST_F(RandomTest, DropoutScalesWhatItKeeps) {
  const auto [output, mask] = Dropout(Iota({200, 200}), 0.75, std::nullopt);
  EXPECT_NEAR(Mean(mask), 0.25, 0.01);
  const std::vector<float> values = Values(output);
  const std::vector<float> kept = Values(mask);
  for (size_t i = 0; i < values.size(); ++i)
    ASSERT_EQ(values[i], kept[i] * 4 * static_cast<float>(i));
}

// The runs of one model share its generator.
TEST_F(RandomTest, ThreadsThatShareAGeneratorLoseNoBernoulliDraws) {
  constexpr int kCalls = 50;
  Generator shared;
  shared.Seed(1);
  const auto draw = [](Generator* generator) {
    const Generator::Scope scope(*generator);
    for (int i = 0; i < kCalls; ++i) FillBernoulli(Many(), ScalarTensor(0.5F));
  };
  {
    const std::jthread other(draw, &shared);
    draw(&shared);
  }
  Generator& alone = Generator::Current();
  draw(&alone);
  draw(&alone);
  EXPECT_EQ(shared.Bits64(), alone.Bits64());
}

TEST_F(RandomTest, RefusesImpossibleParameters) {
  EXPECT_THROW(FillBernoulli(Many(), ScalarTensor(1.5)), Error);
  EXPECT_THROW(FillExponential(Many(), 0), Error);
  EXPECT_THROW(FillUniform(Many(), 1, 0), Error);
  EXPECT_THROW(FillRandomIntegers(Tensor::Empty(DType::kInt8, {1}), 0, 200), Error);
}

}  // namespace
}  // namespace aoti::shim::cpu
