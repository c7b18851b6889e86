// Models whose generated code has another form, because of the compiler or one of Inductor's
// options.

#include <aoti/model.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <thread>
#include <utility>

#include "formats/tensors/file.h"
#include "tests/support/errors.h"
#include "tests/support/every_case.h"
#include "tests/support/fixtures.h"
#include "tests/support/layouts.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

::testing::AssertionResult TakesPermutedInputs(const Model& model, const std::string& fixture) {
  const Case call = LoadCase(fixture);
  Reversed first(call.inputs[0]);
  Reversed second(call.inputs[1]);
  return MatchesEager(model.Run({first.tensor(), second.tensor()}), call.outputs);
}

TEST(ClangTest, EveryThreadDoesItsShareWithoutLlvmsOpenMp) {
  const TempDir folder;
  const std::string package = FixturePath("clang_reductions");
  const std::string library = ExtractLibrary(package, folder);
  ASSERT_TRUE(Mentions(io::ReadFile(library), {"__kmpc_fork_call"}));
  for (const std::string& path : {package, library}) {
    for (const int threads : {1, 2, 5}) {
      const Model model(path, {.num_threads = threads});
      const std::jthread other([&] { EXPECT_TRUE(RunsAsEager(model, "clang_reductions")); });
      EXPECT_TRUE(RunsAsEager(model, "clang_reductions")) << threads;
      EXPECT_FALSE(Mentions(io::ReadFile("/proc/self/maps"), {"/libomp.so"}));
    }
  }
}

TEST(ClangTest, AFailureOnAnyThreadIsAnError) {
  const Model model(FixturePath("clang_reductions"));
  const Case call = LoadCase("clang_reductions");
  for (const int64_t position : {0, 4095}) {
    int64_t& token = call.inputs[1].mutable_data<int64_t>()[position];
    const int64_t valid = std::exchange(token, 10);
    EXPECT_TRUE(Mentions(ErrorOf([&] { model.Run(call.inputs); }), {"index out of bounds"}));
    token = valid;
    EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs));
  }
}

TEST(ArrayRefTest, HasItsSignature) {
  const Model model(FixturePath("option_arrayref"));
  ASSERT_EQ(model.signature().num_inputs, 2);
  EXPECT_EQ(model.signature().incomplete_reason, nullptr);
  EXPECT_EQ(model.signature().inputs[1]->dims[0].max, 64);
  const Tensor wide = Tensor::Empty(DType::kFloat32, {5, 3, 6});
  EXPECT_TRUE(Mentions(ErrorOf([&] { model.Run({wide, wide}); }), {"input 0", "[5, 3, 6]"}));
}

TEST(ArrayRefTest, TakesPermutedInputs) {
  const TempDir folder;
  for (const char* fixture : {"option_arrayref", "option_arrayref_static"}) {
    EXPECT_TRUE(TakesPermutedInputs(Model(FixturePath(fixture)), fixture)) << fixture;
    const Model bare(ExtractLibrary(FixturePath(fixture), folder));
    EXPECT_TRUE(TakesPermutedInputs(bare, fixture)) << fixture;
  }
}

TEST(ConstantsInCppTest, LoadsAsABareLibrary) {
  const TempDir folder;
  const Model model(ExtractLibrary(FixturePath("option_constants_in_cpp"), folder));
  EXPECT_TRUE(RunsAsEager(model, "option_constants_in_cpp"));
}

TEST(DynamicLibraryTest, CopiesAPermutedInput) {
  const TempDir folder;
  const Model model(ExtractLibrary(FixturePath("dynamic_everywhere"), folder));
  const Case call = LoadCase("dynamic_everywhere");
  Reversed permuted(call.inputs[0]);
  for (int run = 0; run < 2; ++run) {
    EXPECT_TRUE(MatchesEager(model.Run({permuted.tensor()}), call.outputs));
  }
}

}  // namespace
}  // namespace aoti::testing
