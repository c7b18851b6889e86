// Files that are not usable op libraries.

#include <aoti/model.h>
#include <aoti/ops.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <string>

#include "tests/support/errors.h"
#include "tests/support/fixtures.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

std::string PathOf(const std::string& fault) { return "tests/op_libraries/lib" + fault + ".so"; }

std::string LoadError(const std::string& path) {
  return ErrorOf([&] { Ops().LoadLibrary(path); });
}

TEST(OpLibraryTest, ExplainsAFileThatIsNoOpLibrary) {
  const TempDir folder;
  EXPECT_TRUE(Mentions(LoadError(folder.Path("absent.so")), {"absent.so", "No such file"}));
  EXPECT_TRUE(Mentions(LoadError(folder.path()), {"not a regular file"}));
  EXPECT_TRUE(
      Mentions(LoadError(folder.Write("ops.py", "import torch")), {"not a Linux shared library"}));
  EXPECT_TRUE(Mentions(LoadError(PathOf("no_ops")), {"defines no ops", "aoti_plugin_v1"}));
  EXPECT_TRUE(
      Mentions(LoadError(ExtractLibrary(FixturePath("shim_library"), folder)), {"defines no ops"}));
}

TEST(OpLibraryTest, RefusesAPluginFromANewerAbi) {
  EXPECT_TRUE(Mentions(LoadError(PathOf("newer_major")), {"newer ABI", "aoti_plugin_v2"}));
  const std::string next = "1." + std::to_string(AOTI_PLUGIN_ABI_MINOR + 1);
  EXPECT_TRUE(Mentions(LoadError(PathOf("newer_minor")), {"ABI", next}));
}

TEST(OpLibraryTest, ListsEveryMissingFunction) {
  EXPECT_TRUE(
      Mentions(LoadError(PathOf("missing_functions")), {"aoti_torch_cuda_first", "torch_second"}));
}

TEST(OpLibraryTest, ReportsABadRegistrationOnEveryLoad) {
  for (int i = 0; i < 2; ++i) {
    EXPECT_TRUE(
        Mentions(LoadError(PathOf("wrong_namespace")), {"other::answer", "namespace parts"}));
  }
}

TEST(OpLibraryTest, KeepsNothingOfAPluginThatFails) {
  Ops ops;
  for (int i = 0; i < 2; ++i) {
    EXPECT_TRUE(Mentions(ErrorOf([&] { ops.LoadLibrary(PathOf("failing")); }),
                         {"the licence file is missing"}));
  }
  EXPECT_EQ(ErrorOf([&] { ops.Def("faulty::first", [](TensorView) {}); }), "");
}

TEST(OpLibraryTest, FindsABareNameInTheWorkingDirectory) {
  const std::filesystem::path home = std::filesystem::current_path();
  std::filesystem::current_path("tests/op_libraries");
  EXPECT_TRUE(Mentions(LoadError("libfailing.so"), {"the licence file is missing"}));
  std::filesystem::current_path(home);
}

}  // namespace
}  // namespace aoti::testing
