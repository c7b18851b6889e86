// One conversation with the package that export.py writes, in terms of tokens.
#pragma once

#include <aoti/package.h>
#include <aoti/session.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <string>
#include <vector>

class Conversation {
 public:
  // A temperature of 0 always takes the likeliest token.
  Conversation(const aoti::Package& package, float temperature)
      : package_(package),
        session_(package),
        context_(std::stoll(std::string(package.File("context")))),
        temperature_(temperature) {}

  // How many more tokens fit in its cache.
  int64_t room() const { return context_ - length_; }

  // Reads `tokens`, and returns the one that follows them.
  int64_t Continue(const std::vector<int64_t>& tokens) {
    const auto count = static_cast<int64_t>(tokens.size());
    std::vector<int64_t> positions(count);
    std::iota(positions.begin(), positions.end(), length_);
    const aoti::Model& model = package_[count > 1 ? "prefill" : "decode"];
    const std::vector<aoti::Tensor> logits =
        session_.Run(model, {aoti::Tensor::Borrow(tokens.data(), {count}),
                             aoti::Tensor::Borrow(positions.data(), {count})});
    length_ += count;
    return Choose(logits[0]);
  }

  void Reset() {
    session_.Reset();
    length_ = 0;
  }

 private:
  int64_t Choose(const aoti::Tensor& logits) {
    const auto* scores = logits.data<float>();
    if (temperature_ == 0) return std::max_element(scores, scores + logits.numel()) - scores;
    const aoti::Tensor temperature = aoti::Tensor::Borrow(&temperature_, {1});
    return session_.Run(package_["sample"], {logits, temperature})[0].at<int64_t>({0});
  }

  aoti::Package package_;
  aoti::Session session_;
  int64_t context_;
  float temperature_;
  int64_t length_ = 0;
};
