#include "aoti_shim/cuda/attention.h"

#include <algorithm>
#include <array>
#include <cfloat>
#include <cmath>
#include <functional>
#include <numeric>
#include <vector>

#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/test_tensors.h"
#include "aoti_shim/core/views.h"
#include "tests/cuda/support.h"
#include "tests/support/errors.h"

namespace aoti::shim::cuda {
namespace {

using AttentionTest = CudaTest;
using Sees = std::function<bool(int64_t query, int64_t key)>;
using testing::ErrorOf;
using testing::Mentions;

constexpr std::nullopt_t kUsualScale = std::nullopt;

bool Everything(int64_t /*query*/, int64_t /*key*/) { return true; }
bool NothingLater(int64_t query, int64_t key) { return key <= query; }

// On the host, as [batch, heads, length, features].
struct Operands {
  // The output and the log-sum-exp by their definitions, in float64.
  std::array<Tensor, 2> Attend(const Sees& sees, std::optional<double> given_scale = {}) const {
    const int64_t heads = query.size(1);
    const int64_t queries = query.size(2);
    const int64_t keys = key.size(2);
    const int64_t features = query.size(3);
    const int64_t width = value.size(3);
    const auto q = Values<double>(query);
    const auto k = Values<double>(key);
    const auto v = Values<double>(value);
    const auto b = Values<double>(Expand(bias.defined() ? bias : Zeros(query.dtype(), {}),
                                         {query.size(0), heads, queries, keys}));
    const double scale = given_scale.value_or(1 / std::sqrt(features));
    const Tensor out = Zeros(DType::kFloat64, {query.size(0), heads, queries, width});
    const Tensor logsumexp = Zeros(DType::kFloat32, {query.size(0), heads, queries});
    for (int64_t row = 0; row < logsumexp.numel(); ++row) {
      const int64_t first_key = row / queries / (heads / key.size(1)) * keys;
      std::vector<double> scores(keys, -INFINITY);
      for (int64_t j = 0; j < keys; ++j) {
        if (!sees(row % queries, j)) continue;
        const double* own = &q[row * features];
        scores[j] =
            scale * std::inner_product(own, own + features, &k[(first_key + j) * features], 0.0) +
            b[row * keys + j];
      }
      const double greatest = keys > 0 ? std::ranges::max(scores) : -INFINITY;
      if (greatest == -INFINITY) continue;
      for (double& score : scores) score = std::exp(score - greatest);
      const double total = std::reduce(scores.begin(), scores.end());
      for (int64_t i = 0; i < keys * width; ++i) {
        out.data<double>()[row * width + i % width] +=
            scores[i / width] / total * v[first_key * width + i];
      }
      logsumexp.data<float>()[row] = static_cast<float>(greatest + std::log(total));
    }
    return {Cast(out, query.dtype()), logsumexp};
  }

  std::array<Tensor, 4> Efficient(bool causal, std::optional<double> scale = {}) const {
    return EfficientAttention(ToGpu(query), ToGpu(key), ToGpu(value), ToGpu(bias), true, 0, causal,
                              scale);
  }

  Tensor query;
  Tensor key;
  Tensor value;
  Tensor bias;
};

Operands Make(int64_t queries, int64_t keys, int64_t features, DType dtype = DType::kFloat32) {
  return {Random({1, 2, queries, features}, dtype), Random({1, 2, keys, features}, dtype),
          Random({1, 2, keys, features}, dtype)};
}

Tensor Swap(const Tensor& tensor) { return Transpose(tensor, 1, 2); }
// Stored as [batch, length, heads, features].
Tensor HeadsInside(const Tensor& tensor) { return Swap(Contiguous(Swap(tensor))); }

::testing::AssertionResult Agrees(const Tensor& output, const Tensor& expected) {
  return Matches(Contiguous(output), expected, expected.dtype() == DType::kFloat32 ? 3e-5 : -1);
}

TEST_F(AttentionTest, CrossesTheEdgesOfEveryTile) {
  for (const DType dtype : {DType::kFloat32, DType::kFloat16, DType::kBFloat16}) {
    for (const auto& [queries, keys, features] :
         {std::array<int64_t, 3>{1, 1, 8}, {1, 150, 64}, {70, 70, 24}, {17, 65, 72}, {5, 9, 3}}) {
      SCOPED_TRACE(Concat(dtype, ' ', queries, ' ', keys, ' ', features));
      const Operands operands = Make(queries, keys, features, dtype);
      EXPECT_TRUE(Agrees(operands.Efficient(false)[0], operands.Attend(Everything)[0]));
      EXPECT_TRUE(Agrees(operands.Efficient(true, 0.3)[0], operands.Attend(NothingLater, 0.3)[0]));
    }
  }
}

TEST_F(AttentionTest, SplitsManyKeysAmongBlocks) {
  for (const DType dtype : {DType::kFloat32, DType::kFloat16}) {
    Operands operands = Make(2, 800, 16, dtype);
    EXPECT_TRUE(Agrees(operands.Efficient(false)[0], operands.Attend(Everything)[0]));
    // Only the first part has a key to see.
    EXPECT_TRUE(Agrees(operands.Efficient(true, 0.3)[0], operands.Attend(NothingLater, 0.3)[0]));
    operands.bias = Random({1, 2, 2, 800}, dtype);
    Fill(Narrow(operands.bias, 3, 0, 600), -INFINITY);
    EXPECT_TRUE(Agrees(operands.Efficient(false)[0], operands.Attend(Everything)[0]));
  }
}

// Random numbers fit TF32 exactly, and would not show a product that dropped the rest.
TEST_F(AttentionTest, KeepsMoreThanTf32) {
  Operands operands = Make(16, 40, 32);
  for (const Tensor* tensor : {&operands.query, &operands.key, &operands.value}) {
    for (int64_t i = 0; i < tensor->numel(); ++i) tensor->data<float>()[i] *= 1.0004F;
  }
  EXPECT_TRUE(Agrees(operands.Efficient(false)[0], operands.Attend(Everything)[0]));
}

TEST_F(AttentionTest, TakesWideAndUnequalFeatures) {
  for (const auto& [features, width] : {std::array<int64_t, 2>{264, 16}, {16, 136}, {12, 7}}) {
    const Operands operands = {Random({1, 1, 3, features}), Random({1, 1, 35, features}),
                               Random({1, 1, 35, width})};
    EXPECT_TRUE(Agrees(operands.Efficient(false)[0], operands.Attend(Everything)[0]));
  }
}

TEST_F(AttentionTest, TakesGroupsOfHeadsAndAnyStrides) {
  const Operands operands = {
      HeadsInside(Random({2, 4, 5, 8})), Transpose(Random({2, 2, 8, 6}), 2, 3),
      Narrow(Random({2, 2, 6, 9}), 3, 1, 8), Transpose(Random({2, 1, 6, 5}), 2, 3)};
  EXPECT_TRUE(Agrees(operands.Efficient(false)[0], operands.Attend(Everything)[0]));
}

TEST_F(AttentionTest, TakesMasksOfInfinityAndOfTheLowestFloat) {
  Operands operands = Make(4, 70, 8);
  operands.bias = Random({4, 70});
  Fill(Select(operands.bias, 0, 0), -INFINITY);
  Fill(Narrow(Select(operands.bias, 0, 1), 0, 0, 66), -INFINITY);
  Fill(Select(operands.bias, 0, 2), -FLT_MAX);
  EXPECT_TRUE(Agrees(operands.Efficient(false)[0], operands.Attend(Everything)[0]));
}

TEST_F(AttentionTest, TakesEmptyTensors) {
  for (const Operands& operands : {Make(0, 3, 8), Make(3, 0, 8)}) {
    EXPECT_TRUE(Agrees(operands.Efficient(false)[0], operands.Attend(Everything)[0]));
  }
}

TEST_F(AttentionTest, EachEntryPointHasPyTorchsResults) {
  Operands operands = Make(5, 7, 8, DType::kFloat16);
  const auto [out, logsumexp] = operands.Attend(NothingLater);
  const auto efficient = operands.Efficient(true);
  EXPECT_TRUE(Matches(efficient[0], HeadsInside(out)));
  EXPECT_EQ(efficient[1].sizes(), IntSpan({1, 2, 32}));
  EXPECT_TRUE(Matches(Contiguous(Narrow(efficient[1], 2, 0, 5)), logsumexp));

  const Tensor query = ToGpu(HeadsInside(operands.query));
  const auto cudnn = CudnnAttention(query, ToGpu(operands.key), ToGpu(operands.value), {}, true, 0,
                                    true, kUsualScale);
  EXPECT_TRUE(Matches(cudnn[0], HeadsInside(out)));
  EXPECT_TRUE(Matches(cudnn[1], Unsqueeze(logsumexp, 3)));

  const auto to_the_last = operands.Attend([](int64_t i, int64_t j) { return j <= i + 2; });
  const auto flash = FlashAttention(ToGpu(operands.query), ToGpu(operands.key),
                                    ToGpu(operands.value), 0, true, kUsualScale);
  EXPECT_TRUE(Matches(flash[0], to_the_last[0]));
  EXPECT_TRUE(Matches(flash[1], to_the_last[1]));
}

TEST_F(AttentionTest, TheForwardEntryPointsTakeWindows) {
  const Operands operands = Make(80, 83, 8, DType::kBFloat16);
  const Tensor query = ToGpu(Swap(operands.query));
  const Tensor key = ToGpu(Swap(operands.key));
  const Tensor value = ToGpu(Swap(operands.value));
  const auto between = [&](int64_t lowest, int64_t highest) {
    return operands.Attend(
        [=](int64_t i, int64_t j) { return j - i >= lowest && j - i <= highest; })[0];
  };
  EXPECT_TRUE(Agrees(Swap(FlashAttentionForward(query, key, value, 0, false, kUsualScale, 4, 2)[0]),
                     between(-1, 5)));
  EXPECT_TRUE(
      Agrees(Swap(FlashAttentionForward(query, key, value, 0, true, kUsualScale, -1, {})[0]),
             between(-99, 3)));
  EXPECT_TRUE(
      Agrees(Swap(EfficientAttentionForward(query, key, value, {}, 0, 1, false, kUsualScale, 3)[0]),
             between(-2, 0)));
  EXPECT_TRUE(Agrees(
      Swap(EfficientAttentionForward(query, key, value, {}, 0, 2, false, kUsualScale, {})[0]),
      between(-99, 3)));
}

TEST_F(AttentionTest, SaysWhatIsWrong) {
  const Tensor tensor = ToGpu(Random({1, 2, 3, 8}));
  const auto error = [&](const Tensor& key, double dropout) {
    return ErrorOf([&] { FlashAttention(tensor, key, key, dropout, false, kUsualScale); });
  };
  EXPECT_TRUE(Mentions(error(tensor, 0.5), {"dropout", "eval mode"}));
  EXPECT_TRUE(Mentions(error(ToGpu(Random({1, 3, 3, 8})), 0), {"divides", "float32[1, 3, 3, 8]"}));
  EXPECT_TRUE(Mentions(error(Random({1, 2, 3, 8}), 0), {"on cpu"}));
}

}  // namespace
}  // namespace aoti::shim::cuda
