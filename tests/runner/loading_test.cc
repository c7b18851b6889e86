// Every form that a model comes in, and what a load leaves behind.

#include <aoti/model.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

#include "formats/package/package.h"
#include "formats/tensors/file.h"
#include "tests/support/errors.h"
#include "tests/support/every_case.h"
#include "tests/support/fixtures.h"
#include "tests/support/process.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

std::string LoadError(const std::string& path, const LoadOptions& options = {}) {
  return ErrorOf([&] { const Model model(path, options); });
}

// Writes the files of a fixture's model under `folder`, by their names in the package.
void Unpack(std::string_view fixture, const TempDir& folder) {
  const formats::ModelFiles files = formats::Package::Open(FixturePath(fixture)).Select();
  for (const auto& file : {std::optional(files.library), files.source, files.weights_blob}) {
    if (file) folder.Write(file->name(), file->ReadAll());
  }
}

size_t CountLines(const std::string& text) { return std::ranges::count(text, '\n'); }

class WeightFormsTest : public ::testing::TestWithParam<std::string> {};

TEST_P(WeightFormsTest, LoadsFromMemoryThatThenGoes) {
  std::string bytes = io::ReadFile(FixturePath(GetParam()));
  const Model model = Model::FromMemory(bytes.data(), bytes.size());
  bytes.assign(bytes.size(), 'x');
  EXPECT_TRUE(RunsAsEager(model, GetParam()));
}

TEST_P(WeightFormsTest, LoadsAnUnpackedFolder) {
  const TempDir folder;
  Unpack(GetParam(), folder);
  const Model model(folder.path());
  EXPECT_EQ(model.signature().incomplete_reason, nullptr);
  EXPECT_TRUE(RunsAsEager(model, GetParam()));
}

TEST_P(WeightFormsTest, LoadsABareLibraryThatIsThenOverwritten) {
  const TempDir folder;
  Unpack(GetParam(), folder);
  const std::string name = formats::Package::Open(FixturePath(GetParam())).Select().library.name();
  const Model model(folder.Path(name));
  folder.Write(name, "gone");
  EXPECT_TRUE(RunsAsEager(model, GetParam()));
}

TEST_P(WeightFormsTest, ClosingReleasesEveryMappingAndDescriptor) {
  const auto cycle = [&] { ASSERT_TRUE(RunsAsEager(Model(FixturePath(GetParam())), GetParam())); };
  cycle();
  const size_t mappings = CountLines(io::ReadFile("/proc/self/maps"));
  const int64_t descriptors = OpenDescriptors();
  for (int i = 0; i < 20; ++i) cycle();
  const std::string maps = io::ReadFile("/proc/self/maps");
  EXPECT_EQ(maps.find("memfd:"), std::string::npos);
  if (!kSanitized) {  // A sanitizer maps memory for the blocks that it keeps from reuse.
    EXPECT_LT(CountLines(maps), mappings + 20);
  }
  EXPECT_EQ(OpenDescriptors(), descriptors);
}

INSTANTIATE_TEST_SUITE_P(Fixtures, WeightFormsTest,
                         ::testing::Values("mlp", "weights_appended", "weights_blob"),
                         [](const auto& fixture) { return fixture.param; });

TEST(LoadingTest, PicksAModelByName) {
  const std::string package = FixturePath("two_models");
  EXPECT_TRUE(RunsAsEager(Model(package, {.model_name = "encoder"}), "two_models", "encoder"));
  EXPECT_TRUE(RunsAsEager(Model(package, {.model_name = "decoder"}), "two_models", "decoder"));
  EXPECT_TRUE(Mentions(LoadError(package), {"encoder", "decoder"}));
}

TEST(LoadingTest, AModelLoadedAfterAnotherIsClosedRunsItsOwnCode) {
  for (const char* name : {"add_one", "add_two", "add_one"}) {
    EXPECT_TRUE(RunsAsEager(Model(FixturePath(name)), name));
  }
}

TEST(LoadingTest, TwoCopiesOfAModelKeepTheirOwnState) {
  const Model first(FixturePath("stateful"));
  const Model second(FixturePath("stateful"));
  for (const char* call : {"default", "second", "third"}) {
    EXPECT_TRUE(RunsAsEager(first, "stateful", call));
    EXPECT_TRUE(RunsAsEager(second, "stateful", call));
  }
}

TEST(LoadingTest, HoldsOneCopyOfTheWeights) {
  const int64_t before = StatusBytes("VmRSS:");
  const Model model(FixturePath("bert"));
  const auto package_bytes = static_cast<double>(std::filesystem::file_size(FixturePath("bert")));
  EXPECT_LT(static_cast<double>(StatusBytes("VmRSS:") - before), 1.3 * package_bytes);
}

TEST(LoadingTest, ListsEveryMissingFunction) {
  EXPECT_TRUE(
      Mentions(LoadError(FixturePath("unsupported_ops")),
               {"aoti_torch_cpu__fused_moving_avg_obs_fq_helper_functional", "--libtorch"}));
}

TEST(LoadingTest, ListsTheAbsentWeightsOfABareLibrary) {
  const TempDir folder;
  EXPECT_TRUE(Mentions(LoadError(ExtractLibrary(FixturePath("weights_absent"), folder)),
                       {"weights are not in", ".weight", ".bias", "load the .pt2 package"}));
}

TEST(LoadingTest, NamesAMissingBlob) {
  const TempDir folder;
  EXPECT_TRUE(
      Mentions(LoadError(ExtractLibrary(FixturePath("weights_blob"), folder)), {"_weights.blob"}));
}

TEST(LoadingTest, RefusesAnotherDevice) {
  EXPECT_TRUE(Mentions(LoadError(FixturePath("mlp"), {.device = "cuda:0"}), {"cpu", "cuda:0"}));
  EXPECT_TRUE(Mentions(LoadError(FixturePath("mlp"), {.device = "gpu"}), {"not a device"}));
}

TEST(LoadingTest, AFlippedBitInTheLibraryIsAChecksumError) {
  const std::string package = io::ReadFile(FixturePath("mlp"));
  const formats::Member library = formats::Package::Open(FixturePath("mlp")).Select().library;
  const size_t start = package.find(library.ReadAll());
  for (size_t offset = 0; offset < library.size(); offset += offset / 4 + 7) {
    std::string damaged = package;
    damaged[start + offset] ^= 0x10;
    EXPECT_TRUE(Mentions(ErrorOf([&] { Model::FromMemory(damaged.data(), damaged.size()); }),
                         {"checksum", library.name()}))
        << "at byte " << offset;
  }
}

TEST(LoadingTest, ATruncatedLibraryIsCalledThat) {
  for (const char* name : {"mlp", "weights_appended"}) {
    const std::string library =
        formats::Package::Open(FixturePath(name)).Select().library.ReadAll();
    for (const size_t size : {size_t{40}, library.size() / 2, library.size() - 64}) {
      EXPECT_TRUE(
          Mentions(ErrorOf([&] { Model::FromMemory(library.data(), size); }), {"truncated"}));
    }
  }
}

TEST(LoadingTest, RefusesALibraryThatIsNoModel) {
  EXPECT_TRUE(Mentions(LoadError("/proc/self/exe"), {"not an AOTInductor model"}));
}

}  // namespace
}  // namespace aoti::testing
