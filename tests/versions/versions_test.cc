// One build of the runtime runs models from every supported PyTorch.

#include <aoti/model.h>
#include <aoti/ops.h>
#include <dlfcn.h>
#include <gtest/gtest.h>

#include <initializer_list>
#include <string>

#include "tests/support/errors.h"
#include "tests/support/every_case.h"
#include "tests/support/fixtures.h"
#include "tests/support/torch_versions.h"

namespace aoti::testing {
namespace {

// Runs the cases in order, on one instance.
void ExpectEager(std::string_view fixture, std::string_view version,
                 std::initializer_list<const char*> cases) {
  const Model model(FixturePath(fixture, "model.pt2", version));
  for (const char* name : cases) {
    EXPECT_TRUE(RunsAsEager(model, fixture, name, version)) << version;
  }
}

class OlderVersionTest : public ::testing::TestWithParam<std::string> {};

TEST_P(OlderVersionTest, RunsEveryBatchSize) {
  ExpectEager("mlp", GetParam(), {"default", "one", "max"});
}

TEST_P(OlderVersionTest, RunsCommonLayersAndKeepsState) {
  ExpectEager("stateful_encoder", GetParam(), {"default", "second", "third"});
}

TEST_P(OlderVersionTest, FoldsAppendedWeights) {
  ExpectEager("appended_and_folded", GetParam(), {"default", "default"});
}

TEST_P(OlderVersionTest, ReadsWeightsThatAnOlderOneDnnPacked) {
  if (GetParam() == "2.6.0") GTEST_SKIP() << "the frozen fixture does not compile with 2.6.0";
  ExpectEager("frozen_layers", GetParam(), {"default"});
}

TEST_P(OlderVersionTest, RunsAnOpLibraryThatItsHeadersBuilt) {
  if (GetParam() != "2.14.1") GTEST_SKIP() << "the library needs the stable ABI of 2.14";
  Ops ops;
  ops.LoadLibrary(FixturePath("stable_library", "libstable.so", GetParam()));
  const Model model(FixturePath("stable_library", "model.pt2", GetParam()), {.ops = ops.get()});
  EXPECT_TRUE(RunsAsEager(model, "stable_library", "default", GetParam()));
}

INSTANTIATE_TEST_SUITE_P(PyTorch, OlderVersionTest, ::testing::ValuesIn(OlderTorchVersions()),
                         VersionName);

TEST(InputChecksTest, AreClaimedOnlyWhereTheLibraryHasThem) {
  for (const char* fixture : {"mlp", "stateful_encoder", "appended_and_folded"}) {
    const Model oldest(FixturePath(fixture, "model.pt2", "2.6.0"));
    EXPECT_TRUE(Mentions(oldest.signature().incomplete_reason, {"against what its kernels read"}));
  }
  for (const char* fixture : {"mlp", "weights_appended"}) {
    const TempDir folder;
    const Model newest(ExtractLibrary(FixturePath(fixture), folder));
    EXPECT_TRUE(Mentions(newest.signature().incomplete_reason, {"the model's own checks"}));
  }
}

TEST(BindingTest, IgnoresALibtorchThatIsLoadedGlobally) {
  void* const decoy = dlopen("tests/versions/libdecoy.so", RTLD_NOW | RTLD_GLOBAL);
  ASSERT_NE(decoy, nullptr) << dlerror();
  // An ordinary load of a model would now bind to the decoy.
  ASSERT_EQ(dlopen("libtorch_cpu.so", RTLD_NOW | RTLD_NOLOAD), decoy);
  void* const function = dlsym(decoy, "aoti_torch_empty_strided");
  ASSERT_NE(function, nullptr);
  ASSERT_EQ(dlsym(RTLD_DEFAULT, "aoti_torch_empty_strided"), function);

  ExpectEager("mlp", kDefaultTorchVersion, {"default"});
  for (const std::string& version : OlderTorchVersions()) ExpectEager("mlp", version, {"default"});
}

}  // namespace
}  // namespace aoti::testing
