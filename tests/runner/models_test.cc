// Models that PyTorch compiled give eager PyTorch's answers.

#include <aoti/model.h>
#include <gtest/gtest.h>

#include <cstdlib>
#include <string>
#include <vector>

#include "formats/tensors/file.h"
#include "tests/support/every_case.h"
#include "tests/support/fixtures.h"

namespace aoti::testing {
namespace {

class ModelsTest : public ::testing::TestWithParam<std::string> {};

TEST_P(ModelsTest, MatchesEager) { ExpectEveryCaseMatches(GetParam(), {}); }

TEST_P(ModelsTest, MatchesEagerOnAnOddNumberOfThreads) {
  ExpectEveryCaseMatches(GetParam(), {.num_threads = 3});
}

std::vector<std::string> FixtureNames() {
  std::vector<std::string> names = {"mlp",
                                    "bert",
                                    "llama",
                                    "resnet18",
                                    "mobilenet_v2",
                                    "operators",
                                    "numerics",
                                    "signature",
                                    "dtypes",
                                    "big_sum",
                                    "embedding",
                                    "statistics",
                                    "quantized_products",
                                    "quantized_layers",
                                    "vector_math",
                                    "vector_math_avx2",
                                    "frozen_layers",
                                    "frozen_layers_bfloat16",
                                    "frozen_dynamic",
                                    "autotuned_linear",
                                    "autotuned_linear_bfloat16",
                                    "weights_appended",
                                    "weights_blob",
                                    "weights_folded",
                                    "option_constants_in_cpp",
                                    "option_no_libtorch",
                                    "option_arrayref",
                                    "option_arrayref_static",
                                    "dynamic_everywhere",
                                    "clang_reductions"};
  if (std::getenv("AOTI_TEST_ALL") != nullptr) {
    names.insert(names.end(), {"gpt2", "t5", "vit", "clang_autotuned"});
  }
  return names;
}

INSTANTIATE_TEST_SUITE_P(Fixtures, ModelsTest, ::testing::ValuesIn(FixtureNames()),
                         [](const auto& fixture) { return fixture.param; });

TEST(ProcessTest, MapsNoPyTorchLibraryAndNoExecutableStack) {
  const Model model(FixturePath("bert"));
  const Case call = LoadCase("bert");
  ASSERT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs));

  const std::string maps = io::ReadFile("/proc/self/maps");
  ASSERT_NE(maps.find("libaoti"), std::string::npos);
  for (const char* library : {"libtorch", "libc10", "libpython", "libmkl"}) {
    EXPECT_EQ(maps.find(library), std::string::npos) << library;
  }
  const size_t stack_line = maps.rfind('\n', maps.find("[stack]"));
  EXPECT_EQ(maps.substr(maps.find(' ', stack_line) + 1, 4), "rw-p");
}

}  // namespace
}  // namespace aoti::testing
