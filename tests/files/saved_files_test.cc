// Files that NumPy, PyTorch, safetensors and Python's zipfile wrote.
#include <aoti/model.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "base/fail.h"
#include "formats/archive/zip.h"
#include "formats/package/package.h"
#include "formats/tensors/dense.h"
#include "formats/tensors/file.h"
#include "formats/tensors/tensor_file.h"
#include "tests/cli/aoti.h"
#include "tests/support/errors.h"
#include "tests/support/every_case.h"
#include "tests/support/fixtures.h"
#include "tests/support/subprocess.h"
#include "tests/support/torch_versions.h"

namespace aoti::testing {
namespace {

namespace fs = std::filesystem;

std::string Saved(std::string_view file) { return FixturePath("saved_files", file); }

std::vector<fs::path> List(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

fs::path SavedFolder(std::string_view name) {
  return fs::path(Saved("model.pt2")).replace_filename(name);
}

// A model that missed one of these, or took an owner's file for it, could still run.
std::string Sources(const std::string& path) {
  const formats::ModelFiles files = formats::Package::Open(path).Select();
  return files.source.value().ReadAll() + files.kernel_source.value().ReadAll() +
         files.metadata.cpu_isa;
}

// Each command that takes a model must say all the parts.
void ExpectRefusedAsModel(const std::string& path, std::initializer_list<std::string_view> parts) {
  for (const ProcessResult& result :
       {Aoti({"run", path, "--random"}), Aoti({"inspect", path}), Aoti({"check", path})}) {
    EXPECT_EQ(result.status, 1) << path << result;
    EXPECT_TRUE(Mentions(result.out + result.err, parts));
  }
}

void ExpectRefusedAsInput(const std::string& path, std::string_view what) {
  EXPECT_TRUE(Mentions(ErrorOf([&] { io::ReadTensorFile(path); }), {path, what, "save"}));
}

TEST(SavedFilesTest, EveryFormOfAPackageIsTheSameModel) {
  std::vector<fs::path> paths = List(SavedFolder("same"));
  ASSERT_GT(paths.size(), 10);
  paths.push_back(SavedFolder("unpacked é"));
  for (const fs::path& path : paths) {
    SCOPED_TRACE(path);
    EXPECT_TRUE(RunsAsEager(Model(path), "saved_files"));
    EXPECT_TRUE(Sources(path) == Sources(Saved("model.pt2")));
    for (const char* command : {"inspect", "check"}) {
      const ProcessResult result = Aoti({command, path});
      EXPECT_EQ(result.status, 0) << result;
    }
    if (fs::is_directory(path)) continue;
    const std::string bytes = io::ReadFile(path);
    EXPECT_TRUE(RunsAsEager(Model::FromMemory(bytes.data(), bytes.size()), "saved_files"));
  }
}

TEST(SavedFilesTest, AFolderMayHoldLinksButNotBrokenOnes) {
  const TempDir folder;
  for (const fs::path& file : List(SavedFolder("unpacked é") / "model/data/aotinductor/model")) {
    fs::create_symlink(fs::absolute(file), folder.path() / file.filename());
  }
  EXPECT_TRUE(RunsAsEager(Model(folder.path()), "saved_files"));

  const std::string source = formats::Package::Open(folder.path()).Select().source.value().name();
  fs::remove(source);
  fs::create_symlink("gone", source);
  EXPECT_TRUE(Mentions(ErrorOf([&] { Model{folder.path()}; }), {source, "No such file"}));
}

TEST(SavedFilesTest, AModelAndItsInputsMayComeThroughPipes) {
  const ProcessResult result =
      RunProcess({"bash", "-c", R"(cat "$1" | "$0" run /dev/stdin -i <(cat "$2") --expect "$3")",
                  InstalledPath("bin/aoti"), Saved("model.pt2"),
                  Saved("default.inputs.safetensors"), Saved("default.outputs.safetensors")});
  EXPECT_EQ(result.status, 0) << result;
}

TEST(SavedFilesTest, EveryFormOfAnArrayIsTheSameTensor) {
  std::map<std::string, Tensor> expected;
  for (io::NamedTensor& named : io::ReadTensorFile(Saved("arrays.safetensors"))) {
    expected.emplace(named.name, std::move(named.tensor));
  }
  const std::vector<fs::path> paths = List(SavedFolder("arrays"));
  ASSERT_GT(paths.size(), 20);
  for (const fs::path& path : paths) {
    const std::vector<io::NamedTensor> tensors = io::ReadTensorFile(path);
    const bool is_npy = path.extension() == ".npy";  // NAME.VERSION.npy
    EXPECT_EQ(tensors.size(), is_npy ? 1 : expected.size()) << path;
    for (const auto& [name, tensor] : tensors) {
      const Tensor& same = expected.at(is_npy ? path.stem().stem().string() : name);
      EXPECT_EQ(io::TypeName(tensor), io::TypeName(same)) << path << name;
      EXPECT_EQ(io::BytesOf(tensor), io::BytesOf(same)) << path << name;
    }
  }
}

TEST(WrongFilesTest, WhatPyTorchSavesWithoutCompilingIsNamed) {
  for (const std::string& version : TorchVersions()) {
    for (const auto& [file, what] : {std::pair{"exported.pt2", "has not been compiled"},
                                     {"checkpoint.pt", "torch.save checkpoint"},
                                     {"legacy.pt", "torch.save checkpoint"},
                                     {"module.pkl", "a pickle"}}) {
      const std::string path = FixturePath("not_compiled", file, version);
      ExpectRefusedAsModel(path, {what, "aoti_compile_and_package"});
      ExpectRefusedAsInput(path, what);
    }
  }
}

// The newest PyTorch no longer writes it.
TEST(WrongFilesTest, TorchScriptIsNamed) {
  for (const std::string& version : OlderTorchVersions()) {
    const std::string path = FixturePath("not_compiled", "script.pt", version);
    ExpectRefusedAsModel(path, {"TorchScript", "aoti_compile_and_package"});
    ExpectRefusedAsInput(path, "TorchScript");
  }
}

TEST(WrongFilesTest, WhatCannotBeReadHasACauseAndARemedy) {
  ExpectRefusedAsModel(Saved("refused/source_only.pt2"),
                       {"no compiled library", "package_cpp_only"});
  ExpectRefusedAsModel(Saved("refused/two_libraries.pt2"), {".so: ", "different entries"});
  ExpectRefusedAsModel(Saved("refused/link.pt2"), {"symbolic link", "zip the file itself"});
  ExpectRefusedAsModel(Saved("refused/bzip2.pt2"), {"compression method 12", "zip it again"});
  ExpectRefusedAsModel(Saved("refused/wrapped.zip"), {"holds a .pt2", "give that file"});
  ExpectRefusedAsModel(Saved("refused/model.tar"), {"a tar archive", "unpack it"});
  ExpectRefusedAsModel(Saved("arrays/stored.npz"), {"NumPy arrays", "give the .pt2"});
  ExpectRefusedAsInput(Saved("refused/source_only.pt2"), "a model's source");
  ExpectRefusedAsInput(Saved("refused/objects.npy"), "pickled Python objects");
  ExpectRefusedAsInput(Saved("refused/structured.npy"), "structured array");
}

// `archive` is stored, not deflated. Flips a bit near the start and one near the end of an entry.
std::vector<std::string> DamagedCopies(const std::string& archive, std::string_view suffix) {
  const std::vector<formats::Member> entries =
      formats::ReadZip(ViewMemory(std::as_bytes(std::span(archive))));
  const auto entry = std::ranges::find_if(
      entries, [&](const formats::Member& member) { return member.name().ends_with(suffix); });
  const std::string content = entries.at(entry - entries.begin()).ReadAll();
  const size_t start = archive.find(content, archive.find(entry->name()));
  std::vector<std::string> copies(2, archive);
  copies[0].at(start + 1) ^= 1;
  copies[1].at(start + content.size() - 2) ^= 1;
  return copies;
}

TEST(DamagedFilesTest, EveryEntryThatIsUsedIsVerified) {
  const TempDir folder;
  for (const auto& [fixture, suffix] : {std::pair{"weights_blob", ".so"},
                                        {"weights_blob", ".blob"},
                                        {"weights_blob", ".wrapper.cpp"},
                                        {"weights_blob", ".kernel.cpp"},
                                        {"weights_blob", ".wrapper_metadata.json"},
                                        {"weights_appended", ".so"},
                                        {"op_aten", ".wrapper.json"}}) {
    for (const std::string& bytes : DamagedCopies(io::ReadFile(FixturePath(fixture)), suffix)) {
      ExpectRefusedAsModel(folder.Write("model.pt2", bytes), {suffix, "checksum mismatch"});
    }
  }
  for (const std::string& bytes :
       DamagedCopies(io::ReadFile(Saved("arrays/stored.npz")), "long.npy")) {
    EXPECT_TRUE(Mentions(ErrorOf([&] { io::ReadTensorFile(folder.Write("in", bytes)); }),
                         {"long.npy", "checksum mismatch"}));
  }
}

TEST(DamagedFilesTest, ATruncatedPackageIsCalledThat) {
  for (const char* file : {"model.pt2", "same/streamed.pt2"}) {
    const std::string whole = io::ReadFile(Saved(file));
    // Lengths thin out away from both ends.
    for (size_t step = 1; step < whole.size(); step += 1 + (step / 16)) {
      for (const size_t size : {step, whole.size() - step}) {
        EXPECT_TRUE(
            Mentions(ErrorOf([&] { Model::FromMemory(whole.data(), size); }), {"truncated"}))
            << file << " cut to " << size;
      }
    }
  }
}

TEST(LimitsTest, TensorFilesAreRefusedPastThem) {
  const TempDir folder;
  const auto error = [&](const std::string& bytes, uint64_t size = 0) {
    const std::string path = folder.Write("in", bytes);
    if (size != 0) fs::resize_file(path, size);
    return ErrorOf([&] { io::ReadTensorFile(path); });
  };
  const auto safetensors = [](const std::string& header) {
    return Concat(io::LittleEndian(header.size(), 8), header, 'x');
  };
  const auto of_rank = [&](size_t rank) {
    return safetensors(Concat(R"({"x":{"dtype":"U8","data_offsets":[0,1],"shape":[)",
                              Join(std::vector<int>(rank, 1)), "]}}"));
  };
  EXPECT_EQ(error(of_rank(64)), "");
  EXPECT_TRUE(Mentions(error(of_rank(65)), {"at most 64 dimensions"}));
  EXPECT_TRUE(Mentions(error(safetensors(R"({"x":)" + std::string(1'000'000, '['))), {"nested"}));
  EXPECT_TRUE(Mentions(error(io::LittleEndian(100'000'001, 8) + '{', 200'000'000),
                       {"header of at most 100000000"}));
  EXPECT_TRUE(
      Mentions(error(Concat("\x93NUMPY", io::LittleEndian(2, 2), io::LittleEndian(65'536, 4))),
               {"header of at most 65535"}));

  const std::string manifest = folder.Write("manifest", "{");
  fs::resize_file(manifest, (uint64_t{1} << 30) + 1);
  EXPECT_TRUE(Mentions(ErrorOf([&] { io::ReadFile(manifest); }), {"at most 1073741824"}));
}

}  // namespace
}  // namespace aoti::testing
