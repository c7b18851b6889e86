// Models with their published weights give PyTorch's answers.

#include <aoti/model.h>
#include <aoti/tensor.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "tests/support/every_case.h"
#include "tests/support/fixtures.h"

namespace aoti::testing {
namespace {

template <typename T>
std::span<const T> Elements(const Tensor& contiguous) {
  return {contiguous.data<T>(), static_cast<size_t>(contiguous.numel())};
}

TEST(PretrainedTest, MiniLmEmbeddingsMatch) { ExpectEveryCaseMatches("pretrained_minilm", {}); }

TEST(PretrainedTest, ResNet18LogitsMatch) { ExpectEveryCaseMatches("pretrained_resnet18", {}); }

TEST(PretrainedTest, DistilGpt2LogitsAndCacheMatch) {
  ExpectEveryCaseMatches("pretrained_distilgpt2", {});
}

TEST(PretrainedTest, DistilGpt2DecodesTheSameTokensWithItsCache) {
  const std::vector<Tensor> greedy =
      ReadNumberedTensors(FixturePath("pretrained_distilgpt2", "greedy.safetensors"), "token");
  const std::span<const int64_t> expected = Elements<int64_t>(greedy.at(0));
  ASSERT_EQ(expected.size(), 20U);

  const Model model(FixturePath("pretrained_distilgpt2"));
  // The first step takes the rest of the prompt; each later one, a single token.
  std::vector<Tensor> inputs = LoadCase("pretrained_distilgpt2", "prompt").inputs;
  std::vector<int64_t> tokens;
  tokens.reserve(expected.size());
  while (tokens.size() < expected.size()) {
    std::vector<Tensor> outputs = model.Run(inputs);
    const std::span<const float> logits = Elements<float>(outputs.at(0));
    tokens.push_back(std::ranges::max_element(logits) - logits.begin());
    inputs[0] = Tensor::Borrow(&tokens.back(), {1, 1});
    inputs[1] = std::move(outputs.at(1));
  }
  EXPECT_EQ(tokens, std::vector(expected.begin(), expected.end()));
}

}  // namespace
}  // namespace aoti::testing
