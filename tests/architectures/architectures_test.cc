// Models of many families give eager PyTorch's answers, however they were compiled.
//
// The fixtures are named arch_FAMILY, followed by the form unless it is the default one.
// Outputs must agree to 1e-4 of their largest value, or to 4e-2 in bfloat16. That is
// ten of its roundings, of 2^-8 each: eager rounds after every operator, and a fused
// kernel only at its end.

#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <string_view>

#include "tests/support/every_case.h"
#include "tests/support/fixtures.h"

namespace aoti::testing {
namespace {

constexpr std::string_view kPrefix = "arch_";

// The names, less the prefix, of those that have been compiled.
std::set<std::string> CompiledArchitectures() {
  const std::filesystem::path neighbour = FixturePath("control_flow");
  std::set<std::string> names;
  for (const auto& entry :
       std::filesystem::directory_iterator(neighbour.parent_path().parent_path())) {
    const std::string name = entry.path().filename();
    if (name.starts_with(kPrefix)) names.insert(name.substr(kPrefix.size()));
  }
  return names;
}

// The fixture that holds a family's default form. Some have a larger one that other tests share.
std::string DefaultFormOf(const std::string& family) {
  const std::map<std::string, std::string> shared = {
      {"bert", "bert"},       {"gpt2", "gpt2"},
      {"llama", "llama"},     {"mobilenet_v2", "mobilenet_v2"},
      {"resnet", "resnet18"}, {"t5", "t5"},
      {"vit", "vit"}};
  const auto found = shared.find(family);
  return found != shared.end() ? found->second : std::string(kPrefix) + family;
}

class ArchitecturesTest : public ::testing::TestWithParam<std::string> {};

TEST_P(ArchitecturesTest, MatchesEager) {
  ExpectEveryCaseMatches(std::string(kPrefix) + GetParam(), {});
}

INSTANTIATE_TEST_SUITE_P(Fixtures, ArchitecturesTest, ::testing::ValuesIn(CompiledArchitectures()),
                         [](const auto& fixture) { return fixture.param; });

TEST(CoverageTest, EnoughFamiliesAreCompiledInEachForm) {
  const std::set<std::string> names = CompiledArchitectures();
  const auto count = [&](std::string_view form) {
    return std::ranges::count_if(names,
                                 [&](const std::string& name) { return name.ends_with(form); });
  };
  if (std::getenv("AOTI_TEST_ALL") == nullptr) {
    for (const char* name : {"bert_frozen", "dlrm", "lstm_frozen", "resnet_frozen"}) {
      EXPECT_TRUE(names.contains(name)) << name;
    }
    return;
  }
  EXPECT_GE(count("_frozen"), 25);
  EXPECT_GE(count("_bfloat16"), 4);
  EXPECT_GE(count("_autotuned"), 2);
  for (const std::string& name : names) {
    if (!name.ends_with("_frozen")) continue;
    EXPECT_NO_THROW(FixturePath(DefaultFormOf(name.substr(0, name.rfind('_'))))) << name;
  }
}

// Its cases take each branch, and go round the loop several times or not at all.
TEST(ControlFlowTest, CondAndWhileLoopMatchEager) { ExpectEveryCaseMatches("control_flow", {}); }

}  // namespace
}  // namespace aoti::testing
