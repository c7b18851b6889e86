// Wrong inputs, damaged packages, and files that change or are loaded at once.

#include <aoti/model.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <thread>
#include <vector>

#include "formats/package/compiled_model.h"
#include "formats/package/package.h"
#include "formats/tensors/file.h"
#include "tests/support/errors.h"
#include "tests/support/every_case.h"
#include "tests/support/fixtures.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

TEST(WrongInputTest, TheErrorNamesTheInputAndWhatWasExpectedAndFound) {
  const Model model(FixturePath("add_one"));
  const auto refuses = [&](DType dtype, const std::vector<int64_t>& sizes, const char* found) {
    return Mentions(ErrorOf([&] { model.Run({Tensor::Empty(dtype, sizes)}); }),
                    {"input 0", "expected float32[4, 4]", found});
  };
  EXPECT_TRUE(refuses(DType::kFloat32, {16}, "got float32[16]"));
  EXPECT_TRUE(refuses(DType::kFloat32, {1, 2}, "got float32[1, 2]"));
  EXPECT_TRUE(refuses(DType::kFloat32, {0, 4}, "got float32[0, 4]"));
  EXPECT_TRUE(refuses(DType::kFloat64, {4, 4}, "got float64[4, 4]"));
  EXPECT_TRUE(RunsAsEager(model, "add_one"));
}

TEST(DamagedPackageTest, AFlippedBitInAWeightIsAChecksumErrorWhereverItIsStored) {
  for (const char* name : {"mlp", "weights_appended", "weights_blob"}) {
    const formats::CompiledModel model(formats::Package::Open(FixturePath(name)).Select());
    const formats::Member entry = model.files.weights_blob.value_or(model.files.library);
    std::string package = io::ReadFile(FixturePath(name));
    const size_t start = package.find(entry.ReadAll());
    package.at(start + model.weights.offset + model.weights.bytes / 2) ^= 1;
    EXPECT_TRUE(Mentions(ErrorOf([&] { Model::FromMemory(package.data(), package.size()); }),
                         {"checksum", entry.name()}));
  }
}

TEST(ReloadTest, AnOverwrittenPackageLoadsBesideTheOldOne) {
  const TempDir folder;
  const Model first(folder.Write("model.pt2", io::ReadFile(FixturePath("add_one"))));
  const Model second(folder.Write("model.pt2", io::ReadFile(FixturePath("add_two"))));
  EXPECT_TRUE(RunsAsEager(first, "add_one"));
  EXPECT_TRUE(RunsAsEager(second, "add_two"));
}

TEST(ReloadTest, ThreadsLoadRunAndCloseAtOnce) {
  std::vector<std::jthread> threads;
  for (const char* name : {"add_one", "add_two", "mlp", "mlp", "weights_appended"}) {
    threads.emplace_back([name] {
      for (int i = 0; i < 10; ++i) {
        EXPECT_TRUE(RunsAsEager(Model(FixturePath(name), {.num_threads = 1}), name)) << name;
      }
    });
  }
}

}  // namespace
}  // namespace aoti::testing
