// Libraries built against PyTorch's headers give what they give in eager PyTorch.

#include <aoti/model.h>
#include <aoti/ops.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <filesystem>
#include <fstream>
#include <string>
#include <thread>

#include "tests/support/errors.h"
#include "tests/support/fixtures.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

Model LoadWith(const std::string& fixture, const std::string& library) {
  Ops ops;
  ops.LoadLibrary(FixturePath(fixture, library));
  LoadOptions options;
  options.num_threads = 3;
  options.ops = ops.get();
  return Model(FixturePath(fixture), options);
}

int CountMappings(const std::string& name) {
  std::ifstream maps("/proc/self/maps");
  int count = 0;
  for (std::string line; std::getline(maps, line);)
    count += line.find(name) != std::string::npos ? 1 : 0;
  return count;
}

TEST(StableLibraryTest, MatchesEagerOnSeveralThreadsWithoutLibtorch) {
  const Model model = LoadWith("stable_library", "libstable.so");
  const Case call = LoadCase("stable_library");
  const auto run = [&] {
    for (int i = 0; i < 5; ++i) EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs));
  };
  const std::jthread other(run);
  run();
  EXPECT_EQ(CountMappings("libtorch"), 0);
}

TEST(StableLibraryTest, ReportsEachKindOfFailureAndStaysUsable) {
  const Model model = LoadWith("stable_library", "libstable.so");
  const Case call = LoadCase("stable_library");
  const auto failure = [&](int64_t how) {
    *call.inputs[2].mutable_data<int64_t>() = how;
    return ErrorOf([&] { EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs)); });
  };
  EXPECT_TRUE(Mentions(failure(1), {"stable::fault", "a check failed"}));
  EXPECT_TRUE(Mentions(failure(2), {"stable::fault", "an exception was thrown"}));
  EXPECT_TRUE(Mentions(failure(3), {"aten::select", "99"}));
  EXPECT_TRUE(Mentions(failure(4), {"a thread failed"}));
  EXPECT_TRUE(Mentions(failure(5), {"no op stable::absent", "--ops"}));
  EXPECT_TRUE(Mentions(failure(6), {"aten::sum", "[0]", "[4]"}));
  EXPECT_TRUE(Mentions(failure(7), {"a failure was handled"}));
  EXPECT_EQ(failure(0), "");
}

TEST(StableLibraryTest, IsMappedOnceWhateverItsPath) {
  const TempDir folder;
  const std::string original = FixturePath("stable_library", "libstable.so");
  std::filesystem::copy_file(original, folder.Path("copy.so"));
  Ops ops;
  ops.LoadLibrary(original);
  const int mappings = CountMappings("/memfd:");
  ASSERT_GT(mappings, 0);
  ops.LoadLibrary(original);
  ops.LoadLibrary(folder.Path("copy.so"));
  Ops().LoadLibrary(original);
  EXPECT_EQ(CountMappings("/memfd:"), mappings);
}

TEST(StableLibraryTest, RefusesALibraryThatUsesLibtorchsCppApi) {
  const std::string path = FixturePath("stable_library", "libleaking.so");
  EXPECT_TRUE(
      Mentions(ErrorOf([&] { Ops().LoadLibrary(path); }),
               {path, "libtorch's C++ symbols", "c10::Device::Device", "STABLE_TORCH_LIBRARY"}));
}

// The model needs the library, which needs libtorch and, through $ORIGIN, a helper.
TEST(ShimLibraryTest, MatchesEagerSilentlyWithoutLibtorch) {
  const Model model = LoadWith("shim_library", "libshimmed.so");
  const Case call = LoadCase("shim_library");
  ::testing::internal::CaptureStderr();
  EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs));
  EXPECT_EQ(::testing::internal::GetCapturedStderr(), "");
  EXPECT_EQ(CountMappings("libtorch"), 0);
}

TEST(ShimLibraryTest, IsAskedForByAModelThatLacksIt) {
  EXPECT_TRUE(Mentions(ErrorOf([] { const Model model(FixturePath("shim_library")); }),
                       {"aoti_torch_cpu_shift", "--ops"}));
}

}  // namespace
}  // namespace aoti::testing
