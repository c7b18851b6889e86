// aoti ops stub.

#include <gtest/gtest.h>

#include <string>

#include "formats/tensors/file.h"
#include "tests/cli/aoti.h"

namespace aoti::testing {
namespace {

class StubTest : public ::testing::Test {
 protected:
  const std::string model_ = FixturePath("nms_detector");
  const TempDir folder_;
  const std::string source_ = folder_.Path("ops.cc");
};

TEST_F(StubTest, WritesTheSameToStandardOutputAndToAFile) {
  const ProcessResult printed = Aoti({"ops", "stub", model_});
  EXPECT_TRUE(Prints(printed, {"AOTI_PLUGIN", "\"detect::nms\"", "max_iou"}));
  ASSERT_TRUE(Prints(Aoti({"ops", "stub", model_, "-o", source_})));
  EXPECT_EQ(io::ReadFile(source_), printed.out);
}

TEST_F(StubTest, ReplacesAFileOnlyByForce) {
  folder_.Write("ops.cc", "my work");
  EXPECT_TRUE(Fails(Aoti({"ops", "stub", model_, "-o", source_}), 1, {source_, "--force"}));
  EXPECT_TRUE(Fails(Aoti({"ops", "stub", "absent.pt2", "-o", source_, "--force"}), 1));
  EXPECT_EQ(io::ReadFile(source_), "my work");

  EXPECT_TRUE(Prints(Aoti({"ops", "stub", model_, "-o", source_, "--force"})));
  EXPECT_TRUE(Mentions(io::ReadFile(source_), {"detect::nms"}));
}

TEST_F(StubTest, LeavesOutTheOpsThatALibrarySupplies) {
  const ProcessResult result = Aoti({"ops", "stub", model_, "--ops", "examples/nms/libnms_op.so"});
  EXPECT_TRUE(Prints(result, {"AOTI_PLUGIN"}));
  EXPECT_FALSE(Mentions(result.out, {"detect::nms"}));
}

// The parameter is a fixture.
class CompiledStubTest : public ::testing::TestWithParam<std::string> {};

TEST_P(CompiledStubTest, LoadsAndSaysThatItIsNotImplemented) {
  if (RunProcess({"sh", "-c", "command -v g++"}).status != 0) {
    GTEST_SKIP() << "needs the system's g++";
  }
  const TempDir folder;
  const std::string model = FixturePath(GetParam());
  const std::string source = folder.Path("ops.cc");
  const std::string plugin = folder.Path("libops.so");
  ASSERT_TRUE(Prints(Aoti({"ops", "stub", model, "-o", source})));
  ASSERT_TRUE(Prints(RunProcess({"g++", "-std=c++17", "-Wall", "-Wextra", "-Werror", "-shared",
                                 "-fPIC", "-I", InstalledPath("include"), source, "-o", plugin})));

  const ProcessResult report = Aoti({"inspect", model, "--ops", plugin});
  EXPECT_TRUE(Prints(report, {"Custom operators\n  ok "}));
  EXPECT_FALSE(Mentions(report.out, {"cannot load here"})) << report;
  const std::string inputs = FixturePath(GetParam(), "default.inputs.safetensors");
  EXPECT_TRUE(Fails(Aoti({"run", model, "--ops", plugin, "-i", inputs}), 1, {"not implemented"}));
}

INSTANTIATE_TEST_SUITE_P(Models, CompiledStubTest,
                         ::testing::Values("nms_detector", "op_arguments", "op_results",
                                           "op_mutation"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace aoti::testing
