#include "aoti_shim/cpu/fused/linear.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/simd/test_support.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim::cpu {
namespace {

using ::aoti::testing::AllClose;
using ::aoti::testing::RandomTensor;
using ::aoti::testing::ToDoubles;
using enum Activation::Kind;

double Logistic(double x) { return 1 / (1 + std::exp(-x)); }

class LinearTest : public testing::SimdTargetTest {};
AOTI_TEST_ON_SIMD_TARGETS(LinearTest);

TEST_P(LinearTest, SmoothActivationsAreRightToAFewUnitsInTheLastPlace) {
  const std::pair<Activation::Kind, double (*)(double)> functions[] = {
      {kSigmoid, Logistic},
      {kSwish, [](double x) { return x * Logistic(x); }},
      {kTanh, [](double x) { return std::tanh(x); }},
      {kGelu, [](double x) { return x * std::erfc(-x / std::numbers::sqrt2) / 2; }},
      {kGeluTanh, [](double x) {
         return x * Logistic(std::sqrt(8 / std::numbers::pi) * (x + 0.044715 * x * x * x));
       }}};
  const Tensor one = Tensor::Empty(DType::kFloat32, {1, 1});
  Fill(one, 1.0F);
  for (const double bound : {4, 100}) {
    const Tensor x = RandomTensor({5003, 1}, DType::kFloat32, bound);
    for (const auto& [kind, function] : functions) {
      const Tensor expected = ToDoubles(Transpose(x, 0, 1));
      double* const values = expected.data<double>();
      std::transform(values, values + expected.numel(), values, function);
      EXPECT_TRUE(AllClose(LinearPointwise(one, x, {}, {kind}), expected, 5e-7))
          << "activation " << static_cast<int>(kind);
    }
  }
}

TEST_P(LinearTest, BroadcastsTheOtherOperandAcrossBlocks) {
  const ThreadCountScope scope(2);
  for (const DType dtype : {DType::kFloat32, DType::kBFloat16}) {
    const Tensor input = RandomTensor({2, 35, 90}, dtype);
    const Tensor weight = RandomTensor({101, 90}, dtype);
    const Tensor bias = RandomTensor({101}, dtype);
    const Tensor plain = ToDoubles(
        LinearPointwise(Cast(input, DType::kFloat32), Cast(weight, DType::kFloat32), bias, {}));
    for (const Tensor& other :
         {RandomTensor({2, 35, 101}, dtype), RandomTensor({101}, dtype),
          RandomTensor({35, 1}, dtype), Transpose(RandomTensor({2, 101, 35}, dtype), 1, 2)}) {
      const Tensor expected = ToDoubles(Expand(other, plain.sizes()));
      for (int64_t i = 0; i < expected.numel(); ++i) {
        expected.data<double>()[i] = plain.data<double>()[i] - expected.data<double>()[i];
      }
      EXPECT_TRUE(AllClose(LinearBinary(input, other, weight, bias, "sub"), expected,
                           dtype == DType::kFloat32 ? 1e-6 : 4e-3));
    }
  }
}

}  // namespace
}  // namespace aoti::shim::cpu
