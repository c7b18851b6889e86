// The fixtures of tests/fixtures/models/architectures/generative.py.
#pragma once

#include <aoti/package.h>
#include <aoti/session.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/fixtures.h"

namespace aoti::testing {

inline std::vector<int64_t> TokensOf(const TensorView& tensor) {
  return {tensor.data<int64_t>(), tensor.data<int64_t>() + tensor.numel()};
}

// Greedy generation, a token at a time.
class Generation {
 public:
  Generation(const Package& package, const std::string& fixture, size_t number)
      : package_(package), session_(package), call_(LoadCase(fixture, std::to_string(number))) {}

  const std::vector<int64_t>& tokens() const { return tokens_; }
  std::vector<int64_t> eagers() const { return TokensOf(call_.outputs[0]); }

  void Step() {
    const int64_t position = call_.outputs[1].at<int64_t>({0}) + std::ssize(tokens_) - 1;
    const std::vector<Tensor> logits =
        tokens_.empty() ? session_.Run(package_["prefill"], call_.inputs)
                        : session_.Run(package_["decode"], {Tensor::Borrow(&tokens_.back(), {1}),
                                                            Tensor::Borrow(&position, {1})});
    const auto* scores = logits[0].data<float>();
    tokens_.push_back(std::max_element(scores, scores + logits[0].numel()) - scores);
  }

 private:
  Package package_;
  Session session_;
  Case call_;
  std::vector<int64_t> tokens_;
};

// Eight conversations take turns on two threads, and each moves to the other thread at every token.
inline void ExpectEagersTokens(const std::string& fixture) {
  const Package package(FixturePath(fixture), {.num_threads = 1});
  std::vector<Generation> all;
  all.reserve(8);
  while (all.size() < 8) all.emplace_back(package, fixture, all.size());
  for (size_t step = 0; step < all[0].eagers().size(); ++step) {
    const auto advance = [&](size_t first) {
      for (size_t i = first % 2; i < all.size(); i += 2) all[i].Step();
    };
    const std::jthread other(advance, step);
    advance(step + 1);
  }
  for (const Generation& each : all) EXPECT_EQ(each.tokens(), each.eagers());
}

}  // namespace aoti::testing
