#include "aoti_shim/cpu/attention/attention.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/simd/test_support.h"
#include "aoti_shim/threads/parallel.h"
#include "aoti_shim/tuning/each_candidate.h"

namespace aoti::shim::cpu {
namespace {

using ::aoti::testing::AllClose;
using ::aoti::testing::ErrorOf;
using ::aoti::testing::RandomTensor;
using ::aoti::testing::ToDoubles;
using ::testing::IsSubstring;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

struct Case {
  std::array<Tensor, 2> Run() const {
    return FlashAttention(query, key, value, 0, causal, mask, scale);
  }

  Tensor query;
  Tensor key;
  Tensor value;
  Tensor mask;
  bool causal = false;
  std::optional<double> scale;
};

// Two batches of four heads in two groups, laid out as a transformer's are.
Case RandomCase(int64_t queries, int64_t keys, int64_t features, DType dtype = DType::kFloat32) {
  const auto random = [&](int64_t heads, int64_t length) {
    return Transpose(RandomTensor({2, length, heads, features}, dtype, 2), 1, 2);
  };
  return {random(4, queries), random(2, keys), random(2, keys)};
}

std::array<Tensor, 2> Reference(const Case& c) {
  const int64_t queries = c.query.size(2);
  const int64_t keys = c.key.size(2);
  const int64_t features = c.query.size(3);
  const Dims score_sizes = {c.query.size(0), c.query.size(1), queries, keys};
  const Tensor query = ToDoubles(c.query);
  const Tensor key = ToDoubles(c.key);
  const Tensor value = ToDoubles(c.value);
  const Tensor scores =
      ToDoubles(Expand(c.mask.defined() ? c.mask : ScalarTensor(0.0), score_sizes));
  const Tensor out = Zeros(DType::kFloat64, query.sizes());
  const Tensor logsumexp = Zeros(DType::kFloat64, {query.size(0), query.size(1), queries});
  for (int64_t row = 0; row < logsumexp.numel(); ++row) {
    const int64_t group_start = row / queries / (query.size(1) / key.size(1)) * keys * features;
    const int64_t visible = c.causal ? std::min(keys, row % queries + 1) : keys;
    const double* q = query.data<double>() + row * features;
    double* s = scores.data<double>() + row * keys;
    for (int64_t j = 0; j < visible; ++j) {
      s[j] +=
          c.scale.value_or(1 / std::sqrt(features)) *
          std::inner_product(q, q + features, key.data<double>() + group_start + j * features, 0.0);
    }
    if (std::all_of(s, s + visible, [](double score) { return score == -kInfinity; })) continue;
    const double max = *std::max_element(s, s + visible);
    double sum = 0;
    for (int64_t j = 0; j < visible; ++j) sum += s[j] = std::exp(s[j] - max);
    logsumexp.data<double>()[row] = max + std::log(sum);
    for (int64_t j = 0; j < visible; ++j) {
      const double* v = value.data<double>() + group_start + j * features;
      for (int64_t f = 0; f < features; ++f)
        out.data<double>()[row * features + f] += s[j] / sum * v[f];
    }
  }
  return {out, logsumexp};
}

// Checks every candidate.
::testing::AssertionResult IsRight(const Case& c, double tolerance = 1e-5) {
  const std::array<Tensor, 2> expected = Reference(c);
  ::testing::AssertionResult result = ::testing::AssertionSuccess();
  tuning::ForEachCandidate([&] {
    const auto [out, logsumexp] = c.Run();
    if (result) result = AllClose(out, expected[0], tolerance);
    if (result) result = AllClose(logsumexp, expected[1], tolerance) << " in the logsumexp";
  });
  return result << Concat(" for query ", c.query, ", key ", c.key, ", mask ", c.mask,
                          c.causal ? ", causal" : "");
}

class AttentionTest : public testing::SimdTargetTest {};
AOTI_TEST_ON_SIMD_TARGETS(AttentionTest);

TEST_P(AttentionTest, CoversEveryBlockEdge) {
  for (const int64_t queries : {0, 1, 3, 16, 31, 50, 100}) {
    for (const int64_t keys : {0, 1, 19, 64, 131}) {
      for (const int64_t features : {1, 21, 32}) {
        Case c = RandomCase(queries, keys, features);
        ASSERT_TRUE(IsRight(c));
        c.causal = true;
        c.scale = -0.7;
        ASSERT_TRUE(IsRight(c));
      }
    }
  }
}

TEST_P(AttentionTest, SplitsHeadsBetweenThreads) {
  const ThreadCountScope scope(3);
  Case c = RandomCase(150, 140, 24);
  c.causal = true;
  c.mask = RandomTensor({150, 140});
  EXPECT_TRUE(IsRight(c));
}

TEST_P(AttentionTest, TakesSeveralRunsOfQueries) {
  const ThreadCountScope scope(1);
  for (const int64_t queries : {240, 241, 490}) {
    Case c = RandomCase(queries, 300, 5);
    c.causal = true;
    EXPECT_TRUE(IsRight(c));
  }
}

TEST_P(AttentionTest, DecodesGroupsOfAnySize) {
  const ThreadCountScope scope(3);
  for (const DType dtype : {DType::kFloat32, DType::kBFloat16, DType::kFloat16}) {
    for (const int64_t groups : {1, 2, 4, 12}) {
      const auto cache = [&] {
        return Narrow(RandomTensor({1, groups, 700, 40}, dtype), 2, 0, 651);
      };
      const Case c = {RandomTensor({1, 12, 1, 40}, dtype), cache(), cache(),
                      RandomTensor({1, 12, 1, 651})};
      EXPECT_TRUE(IsRight(c, dtype == DType::kFloat32 ? 1e-5 : 4e-3));
    }
  }
}

TEST_P(AttentionTest, BroadcastsMasks) {
  for (const int64_t queries : {1, 37}) {
    Case c = RandomCase(queries, 70, 8);
    for (const Tensor& mask :
         {RandomTensor({queries, 70}), RandomTensor({2, 1, 1, 70}),
          RandomTensor({1, 4, queries, 1}), Transpose(RandomTensor({2, 4, 70, queries}), 2, 3)}) {
      c.mask = mask;
      EXPECT_TRUE(IsRight(c));
    }
  }
}

TEST_P(AttentionTest, HandlesHiddenRowsAndBlocks) {
  for (const DType dtype : {DType::kFloat32, DType::kFloat64}) {
    for (const float hidden : {-kInfinity, std::numeric_limits<float>::lowest()}) {
      for (const int64_t queries : {2, 20}) {
        Case c = RandomCase(queries, 150, 8, dtype);
        c.mask = RandomTensor({queries, 150});
        Fill(Select(c.mask, 0, 0), hidden);
        Fill(Narrow(c.mask, 1, 0, 70), hidden);
        EXPECT_TRUE(IsRight(c));
      }
    }
  }
}

TEST_P(AttentionTest, NaNReachesOnlyItsOwnQuery) {
  for (const int64_t queries : {2, 20}) {
    const Case c = RandomCase(queries, 70, 8);
    *c.query.data<float>() = std::numeric_limits<float>::quiet_NaN();
    EXPECT_TRUE(IsRight(c));
  }
}

TEST(AttentionContractTest, TakesOtherDTypes) {
  for (const auto& [dtype, tolerance] :
       {std::pair{DType::kFloat64, 1e-13}, {DType::kBFloat16, 4e-3}, {DType::kFloat16, 5e-4}}) {
    Case c = RandomCase(20, 30, 8, dtype);
    c.mask = RandomTensor({20, 30}, dtype);
    c.causal = true;
    EXPECT_TRUE(IsRight(c, tolerance));
    const auto [out, logsumexp] = c.Run();
    EXPECT_EQ(out.dtype(), dtype);
    EXPECT_EQ(logsumexp.dtype(), dtype == DType::kFloat64 ? dtype : DType::kFloat32);
  }
}

TEST(AttentionContractTest, OutputFollowsTheQuerysLayout) {
  Case c = RandomCase(5, 7, 8);
  for (const Tensor& query :
       {c.query, Contiguous(c.query), Transpose(RandomTensor({2, 4, 8, 5}), 2, 3)}) {
    c.query = query;
    const auto [out, logsumexp] = c.Run();
    EXPECT_EQ(out.strides(), query.strides());
    EXPECT_EQ(Dims(logsumexp.strides()), Dims({20, 1, 4}));
    EXPECT_TRUE(IsRight(c));
  }
  // A slice of a fused projection keeps its order and loses its gaps.
  c.query = Transpose(Narrow(RandomTensor({2, 5, 12, 8}), 2, 4, 4), 1, 2);
  EXPECT_EQ(Dims(c.Run()[0].strides()), Dims({160, 8, 32, 1}));
  EXPECT_TRUE(IsRight(c));
}

TEST(AttentionContractTest, ExplainsBadArguments) {
  const Case c = RandomCase(5, 7, 8);
  const auto error_of = [](const Case& bad) { return ErrorOf([&] { bad.Run(); }); };
  EXPECT_PRED_FORMAT2(IsSubstring, "dropout", ErrorOf([&] {
                        FlashAttention(c.query, c.key, c.value, 0.1, false, {}, {});
                      }));
  EXPECT_PRED_FORMAT2(IsSubstring, "equal sizes", error_of({c.query, c.key, c.query}));
  EXPECT_PRED_FORMAT2(IsSubstring, "divides", error_of({c.key, c.query, c.query}));
  EXPECT_PRED_FORMAT2(IsSubstring, "one dtype", error_of({ToDoubles(c.query), c.key, c.value}));
  EXPECT_PRED_FORMAT2(IsSubstring, "rank 2 or 4",
                      error_of({c.query, c.key, c.value, RandomTensor({7})}));
  EXPECT_PRED_FORMAT2(IsSubstring, "[5, 6]",
                      error_of({c.query, c.key, c.value, RandomTensor({5, 6})}));
  EXPECT_PRED_FORMAT2(IsSubstring, "got int32", error_of(RandomCase(5, 7, 8, DType::kInt32)));
}

}  // namespace
}  // namespace aoti::shim::cpu
