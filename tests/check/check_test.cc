// Check says "ok" exactly when the model loads, for this host and for its manifest.

#include <aoti/check.h>
#include <aoti/ops.h>
#include <dlfcn.h>
#include <elf.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>
#include <vector>

#include "formats/tensors/file.h"
#include "tests/support/errors.h"
#include "tests/support/fixtures.h"
#include "tests/support/torch_versions.h"

namespace aoti::testing {
namespace {

namespace fs = std::filesystem;

bool IsOk(const std::string& report) { return Mentions(report, {R"("ok": true)"}); }

const std::string& OwnManifest() {
  static const std::string manifest = AbiDump();
  return manifest;
}

// Returns the report for this host.
std::string ExpectAgreement(const std::string& path, const LoadOptions& options = {}) {
  const std::string report = Check(path, options);
  EXPECT_EQ(Check(path, options, OwnManifest()), report);
  const std::string error = ErrorOf([&] { const Model model(path, options); });
  EXPECT_EQ(IsOk(report), error.empty()) << report << '\n' << error;
  return report;
}

std::string Replace(std::string text, std::string_view from, std::string_view to) {
  EXPECT_NE(text.find(from), std::string::npos) << from;
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

class CheckTest : public ::testing::Test {
 protected:
  std::string LibraryOf(std::string_view fixture) const {
    return io::ReadFile(ExtractLibrary(FixturePath(fixture), folder_));
  }
  std::string ReportOn(const std::string& bytes) const {
    return ExpectAgreement(folder_.Write("doctored", bytes));
  }

 private:
  TempDir folder_;
};

// First, because loading a model would load them.
TEST_F(CheckTest, LoadsNoKernelLibrary) {
  EXPECT_TRUE(IsOk(Check(FixturePath("numerics"))));
  EXPECT_TRUE(Mentions(AbiDump(), {"libaoti_numerics.so", "Sleef_", "GLIBC_2.14", "aten::"}));
  EXPECT_EQ(dlopen("libaoti_numerics.so", RTLD_LAZY | RTLD_NOLOAD), nullptr);
  EXPECT_EQ(dlopen("libsleef.so.3", RTLD_LAZY | RTLD_NOLOAD), nullptr);
}

// The files in `folder` that end in `extension`, at any depth.
std::vector<std::string> FilesIn(const fs::path& folder, std::string_view extension) {
  std::vector<std::string> files;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    if (entry.path().extension() == extension) files.push_back(entry.path());
  }
  return files;
}

class EveryFixtureTest : public ::testing::TestWithParam<std::string> {};

TEST_P(EveryFixtureTest, AgreesWithAndWithoutItsOpLibraries) {
  int count = 0;
  for (const auto& fixture : fs::directory_iterator(FixturePath("mlp", "..", GetParam()))) {
    if (!fixture.is_directory()) continue;
    Ops ops;
    for (const auto& file : fs::directory_iterator(fixture)) {
      if (file.path().extension() == ".so") ErrorOf([&] { ops.LoadLibrary(file.path()); });
    }
    const std::string manifest = AbiDump(ops.get());
    for (const std::string& package : FilesIn(fixture, ".pt2")) {
      SCOPED_TRACE(package);
      const bool has_several = Mentions(Check(package), {R"("model": null)"});
      for (const char* name : {"model", "encoder", "decode", "read", "absent"}) {
        LoadOptions options;
        if (has_several) options.model_name = name;
        ExpectAgreement(package, options);
        if (manifest != OwnManifest()) {
          options.ops = ops.get();
          ExpectAgreement(package, options);
        }
        if (!has_several) break;
      }
      ++count;
    }
  }
  EXPECT_GT(count, 10);
}

INSTANTIATE_TEST_SUITE_P(Torch, EveryFixtureTest, ::testing::ValuesIn(TorchVersions()),
                         VersionName);

TEST_F(CheckTest, AgreesOnBareLibraries) {
  for (const char* fixture :
       {"mlp", "frozen_layers", "clang_reductions", "option_constants_in_cpp", "option_arrayref",
        "option_no_libtorch", "weights_appended", "weights_blob", "op_aten", "unsupported_ops"}) {
    SCOPED_TRACE(fixture);
    ReportOn(LibraryOf(fixture));
  }
}

TEST_F(CheckTest, AgreesOnDoctoredLibraries) {
  const std::string library = LibraryOf("vector_math");
  EXPECT_TRUE(IsOk(ReportOn(library)));
  const auto renamed = [&](std::string_view from, std::string_view to) {
    return ReportOn(Replace(library, from, to));
  };
  EXPECT_TRUE(Mentions(renamed("torch_get_data_ptr", "torch_get_data_xyz"),
                       {"shim_symbol", "aoti_torch_get_data_xyz"}));
  EXPECT_TRUE(Mentions(renamed("_u10", "_u99"), {"shim_symbol", "Sleef_"}));
  EXPECT_TRUE(Mentions(renamed("aoti_torch_get_data_ptr", "_ZN2at13get_data_ptr1Ev"),
                       {"libtorch_symbol", "at::get_data_ptr1"}));
  EXPECT_TRUE(Mentions(renamed("aoti_torch_get_data_ptr", "nobody_defines_this_one"),
                       {R"("symbol")", "nobody_defines_this_one"}));
  EXPECT_TRUE(
      Mentions(renamed("libtorch_cpu.so", "libnowhere12.so"), {R"("library")", "libnowhere12.so"}));
  EXPECT_TRUE(Mentions(renamed("GLIBC_2.14", "GLIBC_9.14"), {"symbol_version", "GLIBC_9.14"}));
  EXPECT_TRUE(Mentions(renamed("CXXABI_1.3", "CXXABI_9.3"), {"symbol_version", "libstdc++"}));
  EXPECT_TRUE(Mentions(renamed("GetCallSpec", "GetCallSpex"), {"entry_point", "GetCallSpec"}));

  std::string foreign = library;
  foreign[offsetof(Elf64_Ehdr, e_machine)] = static_cast<char>(EM_AARCH64);
  EXPECT_TRUE(Mentions(ReportOn(foreign), {"architecture", "aarch64"}));
}

TEST_F(CheckTest, ReportsEverythingAtOnce) {
  const std::string library = Replace(LibraryOf("mlp"), "GLIBC_2.14", "GLIBC_9.14");
  EXPECT_TRUE(Mentions(ReportOn(Replace(library, "get_data_ptr", "get_data_xyz")),
                       {"symbol_version", "shim_symbol"}));
}

TEST_F(CheckTest, ABadFileIsAFinding) {
  EXPECT_TRUE(Mentions(ExpectAgreement("absent.pt2"), {"not_found", R"("model": null)"}));
  EXPECT_TRUE(Mentions(ReportOn("text"), {R"("file")"}));
  std::string package = io::ReadFile(FixturePath("resnet18"));
  EXPECT_TRUE(Mentions(ReportOn(package.substr(0, 5000)), {R"("file")"}));
  package[package.size() / 2] ^= 1;
  EXPECT_TRUE(Mentions(ReportOn(package), {"checksum"}));
}

TEST_F(CheckTest, AnswersForTheManifestAndNotThisHost) {
  const auto without = [](std::string_view fixture, std::string_view text) {
    return Check(FixturePath(fixture), {}, Replace(AbiDump(), text, "gone"));
  };
  EXPECT_FALSE(Mentions(without("resnet18", "libaoti_numerics.so"), {"kernel_library"}));
  EXPECT_TRUE(Mentions(without("numerics", "libaoti_numerics.so"), {"kernel_library"}));
  EXPECT_TRUE(Mentions(without("op_aten", "aten::"), {"the op aten::", "is missing"}));
  EXPECT_TRUE(Mentions(without("mlp", "AVX"), {"instruction_set"}));
  EXPECT_TRUE(Mentions(without("two_models", "GLIBC_"), {R"("model": null)", ": it needs GLIBC_"}));
  const TempDir folder;
  EXPECT_TRUE(Mentions(Check(ExtractLibrary(FixturePath("vector_math"), folder), {},
                             Replace(AbiDump(), "AVX", "gone")),
                       {"instruction_set"}));
}

TEST_F(CheckTest, AManifestListsSuppliedOps) {
  const Ops none;
  Ops ops;
  ops.Def("demo::log", [](TensorView) {});
  EXPECT_EQ(AbiDump(none.get()), AbiDump());
  EXPECT_TRUE(Mentions(AbiDiff(AbiDump(), AbiDump(ops.get())), {"{\n  \"breaking\": false"}));
  EXPECT_TRUE(Mentions(AbiDiff(AbiDump(ops.get()), AbiDump()),
                       {"{\n  \"breaking\": true", "demo::log was removed"}));
}

TEST_F(CheckTest, ABadManifestIsAnError) {
  const auto error = [](const std::string& manifest) {
    return ErrorOf([&] { Check(FixturePath("mlp"), {}, manifest); });
  };
  EXPECT_TRUE(Mentions(error("{"), {"the manifest", "not a JSON object"}));
  EXPECT_TRUE(Mentions(error(R"({"aoti_manifest": 2})"), {"format 2", "format 1"}));
  EXPECT_TRUE(Mentions(error(Replace(AbiDump(), "gpus", "gone")), {"gpus", "nothing"}));
}

}  // namespace
}  // namespace aoti::testing
