#include "formats/package/package.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <string>

#include "formats/archive/test_support.h"

namespace aoti::formats {
namespace {

namespace fs = std::filesystem;
using testing::BytesOf;
using testing::ErrorOf;
using testing::Files;
using ::testing::IsSubstring;
using testing::MakeZip;

constexpr const char* kLibrary = "\177ELF library";

Files ModelAt(const std::string& folder) {
  return {{folder + "h.wrapper.so", kLibrary},
          {folder + "h.wrapper.cpp", "wrapper"},
          {folder + "h.wrapper.json", "nodes"},
          {folder + "h.wrapper_weights.blob", "blob"},
          {folder + "h.wrapper_metadata.json", R"({"AOTI_CPU_ISA": "AVX2"})"},
          {folder + "k.kernel.cpp", "kernels"},
          {folder + "k.kernel_metadata.json", "{}"}};
}

Files Both(Files first, const Files& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

// Writes `files` to a folder of the running test's own.
fs::path Write(const Files& files) {
  fs::path root = fs::path(::testing::TempDir()) /
                  ::testing::UnitTest::GetInstance()->current_test_info()->name();
  fs::remove_all(root);
  for (const auto& [name, content] : files) {
    fs::create_directories((root / name).parent_path());
    std::ofstream(root / name) << content;
  }
  return root;
}

std::string Content(const std::optional<Member>& file) { return file ? file->ReadAll() : "absent"; }

void ExpectComplete(const ModelFiles& files) {
  EXPECT_EQ(files.library.ReadAll(), kLibrary);
  EXPECT_EQ(Content(files.source), "wrapper");
  EXPECT_EQ(Content(files.kernel_source), "kernels");
  EXPECT_EQ(Content(files.nodes), "nodes");
  EXPECT_EQ(Content(files.weights_blob), "blob");
  EXPECT_EQ(files.metadata.cpu_isa, "AVX2");
}

TEST(PackageTest, ReadsARezippedPackageWithExtraEntries) {
  const std::string zip =
      MakeZip(Both({{"__MACOSX/a/m/data/aotinductor/net/._h.wrapper.so", "attributes"},
                    {"a/m/data/aotinductor/net/custom_ops.so", "other"},
                    {"a/m/extra/tokenizer.so", "other"}},
                   ModelAt("a/m/data/aotinductor/net/")),
              {.deflate = true});
  const ModelFiles files = Package::FromMemory(BytesOf(zip)).Select();
  EXPECT_EQ(files.name, "net");
  ExpectComplete(files);
}

TEST(PackageTest, ReadsTheLayoutWithoutRootOrKernelFile) {
  const std::string zip = MakeZip(
      {{"data/aotinductor/model/h.so", kLibrary}, {"data/aotinductor/model/h.cpp", "everything"}});
  const ModelFiles files = Package::FromMemory(BytesOf(zip)).Select();
  EXPECT_EQ(Content(files.source), "everything");
  EXPECT_EQ(Content(files.kernel_source), "absent");
}

TEST(PackageTest, SelectsByName) {
  const Files two = Both(ModelAt("data/aotinductor/b/"), ModelAt("data/aotinductor/a/"));
  const std::string zip = MakeZip(two);
  const Package package = Package::FromMemory(BytesOf(zip));
  EXPECT_EQ(package.Select("b").library.name(), "data/aotinductor/b/h.wrapper.so");
  EXPECT_EQ(ErrorOf([&] { package.Select(); }), "there are several models; choose one of: a, b");
  EXPECT_PRED_FORMAT2(IsSubstring, "\"c\"; choose", ErrorOf([&] { package.Select("c"); }));

  const std::string three = MakeZip(Both(two, ModelAt("data/aotinductor/model/")));
  EXPECT_EQ(Package::FromMemory(BytesOf(three)).Select().name, "model");
}

TEST(PackageTest, OpensAFolderAtEveryLevel) {
  const fs::path root = Write(ModelAt("m/data/aotinductor/net/"));
  for (const char* level : {"", "m", "m/data/", "m/data/aotinductor", "m/data/aotinductor/net/."}) {
    SCOPED_TRACE(level);
    ExpectComplete(Package::Open(root / level).Select("net"));
  }
}

TEST(PackageTest, ABareLibraryTakesNoSource) {
  const ModelFiles files = Package::Open(Write(ModelAt("")) / "h.wrapper.so").Select();
  EXPECT_EQ(Content(files.source), "absent");
  EXPECT_EQ(Content(files.kernel_source), "absent");
  EXPECT_EQ(Content(files.nodes), "nodes");
  EXPECT_EQ(Content(files.weights_blob), "blob");
  EXPECT_EQ(Package::FromMemory(BytesOf(kLibrary)).Select().library.ReadAll(), kLibrary);
}

TEST(PackageTest, GoesByContentAndSurvivesTruncationInUse) {
  const fs::path path = Write({{"zip.so", MakeZip(ModelAt("data/aotinductor/m/"))}}) / "zip.so";
  const ModelFiles files = Package::Open(path).Select();
  ExpectComplete(files);
  fs::resize_file(path, 10);
  EXPECT_PRED_FORMAT2(IsSubstring, "truncated", ErrorOf([&] { files.library.ReadAll(); }));
}

TEST(PackageTest, VerifyCoversUnusedEntries) {
  std::string zip = MakeZip(Both(ModelAt("data/aotinductor/m/"), {{"notes", "some words"}}));
  zip[zip.find("words")] ^= 1;
  EXPECT_PRED_FORMAT2(IsSubstring, "notes: checksum",
                      ErrorOf([&] { Package::FromMemory(BytesOf(zip)).Verify(); }));
}

TEST(PackageTest, SaysWhatAWrongFileIs) {
  const Files cases = {
      {"empty", ""},
      {"pickle", "\x80\x02}q."},
      {"ONNX", "\x08\x09\x12\x07pytorch"},
      {"Git LFS", "version https://git-lfs"},
      {"found text", "plain text"},
      {"torch.save", MakeZip({{"m/data.pkl", "."}})},
      {"TorchScript", MakeZip({{"m/data.pkl", "."}, {"m/constants.pkl", "."}})},
      {"not been compiled", MakeZip({{"m/models/model.json", "{}"}})},
      {"package_cpp_only", MakeZip({{"m/data/aotinductor/model/h.wrapper.cpp", "."}})},
  };
  for (const auto& [phrase, content] : cases) {
    EXPECT_PRED_FORMAT2(IsSubstring, phrase,
                        ErrorOf([&] { Package::FromMemory(BytesOf(content)); }));
  }
  const fs::path folder = Write({{"readme", ""}});
  EXPECT_PRED_FORMAT2(IsSubstring, "no compiled model", ErrorOf([&] { Package::Open(folder); }));
  EXPECT_PRED_FORMAT2(IsSubstring, "No such file", ErrorOf([&] { Package::Open(folder / "x"); }));
}

}  // namespace
}  // namespace aoti::formats
