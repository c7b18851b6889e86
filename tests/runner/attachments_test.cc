// A package's metadata and extra files.

#include <aoti/c/model.h>
#include <aoti/model.h>
#include <gtest/gtest.h>

#include <cstddef>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "formats/tensors/file.h"
#include "tests/support/errors.h"
#include "tests/support/every_case.h"
#include "tests/support/fixtures.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

using namespace std::string_view_literals;

TEST(MetadataTest, HoldsTheOwnersStringsAndPyTorchs) {
  const auto metadata = Model(FixturePath("annotated")).metadata();
  EXPECT_EQ(metadata.at("owner"), "Zoë \"Z\"");
  EXPECT_EQ(metadata.at("labels"), "cat\ndog");
  EXPECT_EQ(metadata.at("empty"), "");
  EXPECT_EQ(metadata.at("AOTI_DEVICE_KEY"), "cpu");
}

TEST(MetadataTest, ABareLibraryHasNone) {
  const TempDir folder;
  const Model model(ExtractLibrary(FixturePath("annotated"), folder));
  EXPECT_TRUE(model.metadata().empty());
  EXPECT_TRUE(model.file_names().empty());
}

TEST(MetadataTest, TheCFunctionsAnswerNullForWhatIsNotThere) {
  const Model model(FixturePath("annotated"));
  EXPECT_STREQ(aoti_model_metadata(model.get(), "labels", nullptr), "cat\ndog");
  EXPECT_EQ(aoti_model_metadata(model.get(), "absent", nullptr), nullptr);
  EXPECT_EQ(aoti_model_metadata(model.get(), nullptr, nullptr), nullptr);
  EXPECT_EQ(aoti_model_metadata(nullptr, "labels", nullptr), nullptr);
  EXPECT_EQ(aoti_model_metadata_key(model.get(), model.metadata().size()), nullptr);
  EXPECT_EQ(aoti_model_metadata_key(nullptr, 0), nullptr);
  EXPECT_EQ(aoti_model_file_name(nullptr, 0), nullptr);
  size_t size = 0;
  EXPECT_TRUE(Mentions(
      ErrorOf([&] { ThrowIfError(aoti_model_file(model.get(), "nothing", nullptr, &size)); }),
      {"`bytes` is null"}));
}

TEST(ExtraFilesTest, OutliveThePackage) {
  const TempDir folder;
  const std::string path = folder.Write("copy.pt2", io::ReadFile(FixturePath("annotated")));
  const Model model(path);
  std::filesystem::resize_file(path, 0);
  EXPECT_EQ(model.file_names(),
            (std::vector<std::string>{"configs/run.json", "nothing", "vocabulary.txt"}));
  EXPECT_EQ(model.File("vocabulary.txt"), "a\0b\n"sv);
  EXPECT_EQ(model.File("nothing"), "");
  EXPECT_TRUE(Mentions(ErrorOf([&] { model.File("absent"); }), {"absent", "vocabulary.txt"}));
}

TEST(ExtraFilesTest, BelongToEachModelOfAPackage) {
  for (const char* name : {"prefill", "decode"}) {
    const Model model(FixturePath("annotated", "several.pt2"), {.model_name = name});
    EXPECT_EQ(model.File("configs/run.json"), R"({"top_k": 5})");
    EXPECT_EQ(model.metadata().at("labels"), "cat\ndog");
  }
}

TEST(ExtraFilesTest, ADamagedOneIsAnErrorOfItsOwn) {
  const TempDir folder;
  std::string package = io::ReadFile(FixturePath("annotated"));
  package.at(package.find(R"({"top_k": 5})")) = '[';
  const Model model(folder.Write("damaged.pt2", package));
  EXPECT_TRUE(Mentions(ErrorOf([&] { model.File("configs/run.json"); }), {"checksum"}));
  EXPECT_EQ(model.File("vocabulary.txt").size(), 4);
  EXPECT_TRUE(RunsAsEager(model, "annotated"));
}

}  // namespace
}  // namespace aoti::testing
