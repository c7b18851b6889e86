// Frozen and autotuned models that cannot run get an error, and never a wrong answer.

#include <gtest/gtest.h>

#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <string>
#include <string_view>

#include "formats/tensors/file.h"
#include "tests/cli/aoti.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

ProcessResult RunAndCompare(const std::string& model, std::string_view fixture,
                            std::string_view version = kDefaultTorchVersion,
                            const ProcessOptions& options = {}) {
  return Aoti({"run", model, "-i", FixturePath(fixture, "default.inputs.safetensors", version),
               "--expect", FixturePath(fixture, "default.outputs.safetensors", version)},
              options);
}

// Runs a copy of the library in which one field of a convolution's descriptor is `value`.
// `field` counts in bytes from the descriptor's list of sizes.
ProcessResult RunWithField(size_t field, int64_t value) {
  const TempDir folder;
  std::string bytes = io::ReadFile(ExtractLibrary(FixturePath("frozen_layers"), folder));
  const std::array<int64_t, 12> sizes = {17, 6, 3, 3};
  const size_t start = bytes.find(reinterpret_cast<const char*>(sizes.data()), 0, sizeof(sizes));
  std::memcpy(&bytes.at(start) + field, &value, sizeof(value));
  return RunAndCompare(folder.Write("changed.so", bytes), "frozen_layers");
}

TEST(FrozenTest, RefusesDamagedMetadataAtLoad) {
  constexpr size_t kOutputChannels = 0;
  constexpr size_t kHeightStride = 328;
  EXPECT_TRUE(Prints(RunWithField(kOutputChannels, 17)));
  EXPECT_TRUE(Fails(RunWithField(kOutputChannels, 16), 1, {"frozen weight", "expected sizes"}));
  EXPECT_TRUE(Fails(RunWithField(kHeightStride, 1 << 20), 1, {"frozen weight", "spans"}));
}

ProcessResult RunAutotuned(std::string_view version, const std::string& variable) {
  return RunAndCompare(FixturePath("autotuned_linear", "model.pt2", version), "autotuned_linear",
                       version, {.environment = {variable}});
}

TEST(AutotunedTest, NewKernelsShareTheirWorkAmongWhicheverThreadsThereAre) {
  EXPECT_TRUE(Prints(RunAutotuned(kDefaultTorchVersion, "OMP_THREAD_LIMIT=1")));
}

TEST(AutotunedTest, OldKernelsGiveEagersValuesOrAnErrorWhenThreadsAreLimited) {
  if (std::getenv("AOTI_TEST_ALL") == nullptr) GTEST_SKIP() << "needs PyTorch 2.9.1; use --all";
  EXPECT_TRUE(Prints(RunAutotuned("2.9.1", "OMP_NUM_THREADS=1")));
  EXPECT_TRUE(
      Fails(RunAutotuned("2.9.1", "OMP_THREAD_LIMIT=1"), 1, {"2 threads", "OMP_THREAD_LIMIT"}));
  EXPECT_TRUE(Fails(RunAutotuned("2.9.1", "OMP_DYNAMIC=true"), 1, {"2 threads", "OMP_DYNAMIC"}));
}

}  // namespace
}  // namespace aoti::testing
