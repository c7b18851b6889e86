// Holds every fuzz target to its properties, on the same mutations of its seeds in each run.
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <exception>
#include <random>

#include "tests/fuzz/target.h"

namespace aoti::fuzz {
namespace {

constexpr int kInputsPerTarget = 3000;

class Mutator {
 public:
  Mutator(Strings seeds, Strings words) : seeds_(std::move(seeds)), words_(std::move(words)) {}

  // A seed, changed in one to three places.
  std::string Next() {
    std::string input = Pick(seeds_);
    for (size_t left = 1 + Below(3); left > 0 && !input.empty(); --left) Mutate(input);
    return input;
  }

 private:
  static constexpr auto kEdges = std::to_array<int64_t>(
      {0, 1, 2, 3, 64, 65, -1, INT32_MAX, UINT32_MAX, int64_t{1} << 62, INT64_MAX, INT64_MIN});
  static constexpr std::string_view kDigits = "0123456789";

  // The standard fixes what an engine gives, but not what a distribution does.
  size_t Below(size_t limit) { return random_() % limit; }

  template <typename Items>
  const Items::value_type& Pick(const Items& items) {
    return items[Below(items.size())];
  }

  void Mutate(std::string& input) {
    const size_t at = Below(input.size());
    const size_t length = 1 + Below(size_t{1} << Below(8));
    switch (Below(8)) {
      case 0:
        input[at] = static_cast<char>(input[at] ^ (1 << Below(8)));
        break;
      case 1:
        input.erase(at, length);
        break;
      case 2:
        input.resize(at);
        break;
      case 3: {
        const std::string& other = Pick(seeds_);
        input.insert(at, other, Below(other.size()), length);
        break;
      }
      case 4:
        if (!words_.empty()) input.insert(at, Pick(words_));
        break;
      case 5:
        SetBinaryNumber(input, at);
        break;
      default:
        SetDecimalNumber(input, at);
    }
  }

  void SetBinaryNumber(std::string& input, size_t near) {
    const size_t width = size_t{1} << Below(4);
    const size_t at = near - near % width;
    std::memcpy(&input[at], &Pick(kEdges), std::min(width, input.size() - at));
  }

  void SetDecimalNumber(std::string& input, size_t from) {
    const size_t at = input.find_first_of(kDigits, from);
    if (at == std::string::npos) return;
    input.replace(at, input.find_first_not_of(kDigits, at) - at, std::to_string(Pick(kEdges)));
  }

  Strings seeds_;
  Strings words_;
  std::mt19937_64 random_{1};
};

class MutationTest : public ::testing::TestWithParam<size_t> {};

TEST_P(MutationTest, KeepsItsProperties) {
  const Target& target = AllTargets()[GetParam()];
  const Strings seeds = target.seeds();
  for (size_t i = 0; i < seeds.size(); ++i) EXPECT_TRUE(target.check(seeds[i])) << "seed " << i;

  Mutator mutator(seeds, target.dictionary);
  int accepted = 0;
  for (int i = 0; i < kInputsPerTarget; ++i) {
    const std::string input = mutator.Next();
    // With nothing after its last byte, so that AddressSanitizer sees a read past the end.
    const std::vector<char> bytes(input.begin(), input.end());
    try {
      accepted += target.check({bytes.data(), bytes.size()}) ? 1 : 0;
    } catch (const std::exception& error) {
      FAIL() << error.what() << "\nfor the input " << ::testing::PrintToString(input);
    }
  }
  // Otherwise the mutations say little about the properties, or about the errors.
  EXPECT_GT(accepted, kInputsPerTarget / 50);
  EXPECT_LT(accepted, kInputsPerTarget - kInputsPerTarget / 50);
}

INSTANTIATE_TEST_SUITE_P(Targets, MutationTest, ::testing::Range(size_t{0}, AllTargets().size()),
                         [](const auto& test) {
                           return std::string(AllTargets()[test.param].name);
                         });

}  // namespace
}  // namespace aoti::fuzz
