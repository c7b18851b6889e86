// Kernels that were generated for one number of threads, run with another.

#include <aoti/model.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <set>
#include <string>
#include <thread>

#include "formats/package/compiled_model.h"
#include "formats/package/package.h"
#include "tests/support/errors.h"
#include "tests/support/fixtures.h"
#include "tests/support/subprocess.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

std::set<std::filesystem::path> Threads() {
  return {std::filesystem::directory_iterator("/proc/self/task"), {}};
}

// The last team of a run. OpenMP keeps a team's threads for as long as the one that started it.
int64_t TeamOf(const std::string& path, const Case& call, int32_t num_threads) {
  const Model model(path, {.num_threads = num_threads});
  int64_t size = 0;
  std::thread([&] {
    const auto before = Threads();
    EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs));
    size = 1 + std::ranges::count_if(Threads(), [&](auto& id) { return !before.contains(id); });
  }).join();
  return size;
}

TEST(TeamTest, ASumIsRightOnMoreThreadsThanItWasCompiledFor) {
  const TempDir folder;
  const Case call = LoadCase("big_sum");
  const auto cores = static_cast<int32_t>(std::thread::hardware_concurrency());
  for (const std::string& path :
       {FixturePath("big_sum"), ExtractLibrary(FixturePath("big_sum"), folder)}) {
    for (const int32_t threads : {1, cores + 1, cores + 30}) {
      EXPECT_EQ(Model(path, {.num_threads = threads}).Run(call.inputs)[0].at<float>({}), 4194304);
    }
    const ProcessResult result =
        RunProcess({InstalledPath("bin/aoti"), "run", path, "-i",
                    FixturePath("big_sum", "default.inputs.safetensors"), "--expect",
                    FixturePath("big_sum", "default.outputs.safetensors")},
                   {.environment = {"OMP_NUM_THREADS=" + std::to_string(cores + 30)}});
    EXPECT_EQ(result.status, 0) << result;
  }
}

TEST(TeamTest, ReductionsGetTheRequestedTeamUpToTheCompiledOne) {
  for (const char* version : {"2.6.0", "2.16.0"}) {
    const std::string package = FixturePath("wide_team", "model.pt2", version);
    const Case call = LoadCase("wide_team", "default", version);
    EXPECT_EQ(TeamOf(package, call, 1), 1) << version;
    EXPECT_EQ(TeamOf(package, call, 3), 3) << version;
    EXPECT_EQ(TeamOf(package, call, 19), 16) << version;
  }
}

TEST(TeamTest, ABareLibraryKeepsTheTeamThatItNames) {
  const TempDir folder;
  const std::string library = ExtractLibrary(FixturePath("wide_team"), folder);
  EXPECT_EQ(TeamOf(library, LoadCase("wide_team"), 19), 16);
  EXPECT_EQ(TeamOf(library, LoadCase("wide_team"), 3), 16);
}

TEST(TeamTest, AnElementwiseKernelGetsTheRequestedTeamWithOrWithoutSource) {
  const TempDir folder;
  const Case call = LoadCase("embedding");
  EXPECT_EQ(TeamOf(FixturePath("embedding"), call, 5), 5);
  // Where PyTorch used fewer threads than there are CPUs, the kernel names its team.
  const formats::ModelFiles files = formats::Package::Open(FixturePath("embedding")).Select();
  if (Mentions(files.kernel_source.value().ReadAll(), {"num_threads("})) return;
  EXPECT_EQ(TeamOf(ExtractLibrary(FixturePath("embedding"), folder), call, 5), 5);
}

TEST(TeamTest, EveryKernelOfCommonModelsIsRecognised) {
  for (const char* name : {"bert", "llama", "resnet18", "autotuned_linear"}) {
    const formats::CompiledModel model(formats::Package::Open(FixturePath(name)).Select());
    EXPECT_FALSE(model.team_rules.strictest().keeps_named_size) << name;
  }
}

TEST(TeamTest, ABareGemmThatIsRefusedItsTeamIsAnError) {
  if (std::getenv("AOTI_TEST_ALL") == nullptr) GTEST_SKIP() << "needs PyTorch 2.9.1; use --all";
  const TempDir folder;
  const auto file = [](const char* name) { return FixturePath("autotuned_linear", name, "2.9.1"); };
  const auto run = [&](const std::string& variable) {
    return RunProcess(
        {InstalledPath("bin/aoti"), "run", ExtractLibrary(file("model.pt2"), folder), "-i",
         file("default.inputs.safetensors"), "--expect", file("default.outputs.safetensors")},
        {.environment = {variable}});
  };
  EXPECT_EQ(run("OMP_NUM_THREADS=1").status, 0);
  const ProcessResult limited = run("OMP_THREAD_LIMIT=1");
  EXPECT_EQ(limited.status, 1);
  EXPECT_TRUE(Mentions(limited.err, {"whole team", "OMP_THREAD_LIMIT"}));
}

}  // namespace
}  // namespace aoti::testing
