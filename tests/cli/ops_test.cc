// Custom ops from the command line, on the model and plugin of examples/nms.

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "formats/archive/zip.h"
#include "tests/cli/aoti.h"

namespace aoti::testing {
namespace {

using nlohmann::json;

constexpr const char* kPlugin = "examples/nms/libnms_op.so";

std::string Detector() { return FixturePath("nms_detector"); }

// Runs a case of the detector against eager's answer.
ProcessResult Check(const std::string& model, std::vector<std::string> arguments,
                    const std::string& case_name = "default") {
  const std::string stem = FixturePath("nms_detector", case_name);
  arguments.insert(arguments.begin(), {"run", model, "-i", stem + ".inputs.safetensors", "--expect",
                                       stem + ".outputs.safetensors"});
  return Aoti(arguments);
}

std::string DetectorNodes() {
  for (const formats::Member& member : formats::ReadZip(OpenFile(Detector()))) {
    if (member.name().ends_with(".wrapper.json")) return member.ReadAll();
  }
  ADD_FAILURE() << "the package has no node file";
  return "";
}

TEST(NmsExampleTest, MatchesEagerHoweverManyBoxesSurvive) {
  for (const char* case_name : {"default", "many", "one_box", "no_boxes"}) {
    EXPECT_TRUE(Prints(Check(Detector(), {"--ops", kPlugin}, case_name))) << case_name;
  }
}

TEST(NmsExampleTest, RunsFromCxx) {
  EXPECT_TRUE(Prints(RunProcess({"examples/nms/detect", Detector(), kPlugin}),
                     {" of 100 boxes\nscore 0."}));
}

TEST(OpsOptionTest, AMissingOpIsNamed) {
  EXPECT_TRUE(Fails(Check(Detector(), {}), 1, {"detect::nms", "TensorView"}));
}

TEST(OpsOptionTest, AWrongLibraryIsNamed) {
  const TempDir folder;
  for (const std::string& library : {folder.Path("absent.so"), folder.Write("text.so", "text")}) {
    for (const char* name : {"run", "inspect", "bench"}) {
      EXPECT_TRUE(
          Fails(Aoti({name, Detector(), "--ops", kPlugin, "--ops", library}), 1, {library}));
    }
  }
}

TEST(OpsOptionTest, ServesBench) {
  EXPECT_TRUE(
      Prints(Aoti({"bench", "--ops", kPlugin, Detector(), "--iterations", "3", "--warmup", "0"}),
             {"over 3 runs"}));
}

TEST(OpsOptionTest, InspectShowsWhetherAnOpIsSupplied) {
  EXPECT_TRUE(Prints(Aoti({"inspect", Detector()}),
                     {"missing  1 call  detect::nms(Tensor boxes", "cannot load here"}));

  const ProcessResult result = Aoti({"inspect", Detector(), "--ops", kPlugin, "--json"});
  ASSERT_TRUE(Prints(result));
  const json report = json::parse(result.out);
  const json expected = {
      {"name", "detect::nms"},
      {"schema", "(Tensor boxes, Tensor scores, float min_score, float max_iou) -> Tensor"},
      {"calls", 1},
      {"status", "ok"}};
  EXPECT_EQ(report.at("custom_ops"), json::array({expected}));
  EXPECT_TRUE(report.at("problems").empty());
}

class NodesOptionTest : public ::testing::Test {
 protected:
  const TempDir folder_;
  const std::string library_ = ExtractLibrary(Detector(), folder_);
};

TEST_F(NodesOptionTest, DefaultsToTheFileBesideTheLibrary) {
  EXPECT_TRUE(Fails(Check(library_, {"--ops", kPlugin}), 1, {"node file"}));
  folder_.Write("model.json", DetectorNodes());
  EXPECT_TRUE(Prints(Check(library_, {"--ops", kPlugin})));
}

TEST_F(NodesOptionTest, NamesAnotherFile) {
  folder_.Write("model.json", "not this one");
  const std::string nodes = folder_.Write("elsewhere/calls.json", DetectorNodes());
  EXPECT_TRUE(Prints(Check(library_, {"--ops", kPlugin, "--nodes", nodes})));
  EXPECT_TRUE(Prints(Aoti({"inspect", library_, "--nodes", nodes}), {"detect::nms"}));
  EXPECT_TRUE(Prints(Aoti({"ops", "stub", library_, "--nodes", nodes}), {"detect::nms"}));
}

TEST_F(NodesOptionTest, AWrongFileIsNamed) {
  for (const std::string& nodes : {folder_.Path("absent.json"), folder_.Write("cut.json", "{")}) {
    EXPECT_TRUE(Fails(Check(library_, {"--ops", kPlugin, "--nodes", nodes}), 1, {nodes}));
  }
}

}  // namespace
}  // namespace aoti::testing
