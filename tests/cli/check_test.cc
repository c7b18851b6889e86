// aoti check and aoti abi, on the model and plugin of examples/nms.

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "formats/tensors/file.h"
#include "tests/cli/aoti.h"

namespace aoti::testing {
namespace {

using nlohmann::json;

constexpr const char* kPlugin = "examples/nms/libnms_op.so";

// Exited with 1, and standard output has all the parts.
::testing::AssertionResult Refuses(const ProcessResult& result,
                                   std::initializer_list<std::string_view> parts) {
  if (result.status != 1) return ::testing::AssertionFailure() << result;
  return Mentions(result.out, parts);
}

class CheckTest : public ::testing::Test {
 protected:
  // Returns the path of a new manifest.
  std::string Dump(const std::string& name, std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.begin(), {"abi", "dump", "-o", folder_.Path(name)});
    EXPECT_TRUE(Prints(Aoti(arguments)));
    return folder_.Path(name);
  }

  TempDir folder_;
  std::string mlp_ = FixturePath("mlp");
  std::string detector_ = FixturePath("nms_detector");
};

TEST_F(CheckTest, PassesModelsThatLoad) {
  EXPECT_TRUE(Prints(Aoti({"check", mlp_, "--ops", kPlugin, detector_}),
                     {mlp_ + ": ok\n", detector_ + ": ok\n"}));
  EXPECT_TRUE(Prints(Aoti({"check", FixturePath("mlp", "model.pt2", "2.6.0")}), {": ok"}));
}

TEST_F(CheckTest, ReportsEveryModelAfterOneFails) {
  const std::string damaged = folder_.Write("cut.pt2", io::ReadFile(mlp_).substr(0, 5000));
  EXPECT_TRUE(Refuses(Aoti({"check", "absent.pt2", damaged, detector_, mlp_}),
                      {"absent.pt2: will not load", damaged + ": will not load", "detect::nms",
                       "remedy: ", mlp_ + ": ok"}));
}

TEST_F(CheckTest, ChoosesAmongAPackagesModels) {
  const std::string package = FixturePath("two_models");
  EXPECT_TRUE(Prints(Aoti({"check", package}), {": ok"}));
  EXPECT_TRUE(Prints(Aoti({"check", package, "--model", "encoder"}), {": ok"}));
  EXPECT_TRUE(Refuses(Aoti({"check", package, "--model", "other"}), {"other"}));
}

TEST_F(CheckTest, PrintsJson) {
  const ProcessResult result = Aoti({"check", mlp_, detector_, "--json"});
  ASSERT_EQ(result.status, 1) << result;
  const json report = json::parse(result.out);
  EXPECT_EQ(report.at("ok"), false);
  ASSERT_EQ(report.at("models").size(), 2U);
  EXPECT_EQ(report.at("models").at(0).at("ok"), true);
  EXPECT_EQ(report.at("models").at(1).at("path"), detector_);
  EXPECT_TRUE(Mentions(report.at("models").at(1).at("findings").dump(), {"detect::nms", "remedy"}));
}

TEST_F(CheckTest, ReplacesTheJUnitReport) {
  const std::string report = folder_.Write("report.xml", "stale");
  EXPECT_TRUE(Refuses(Aoti({"check", mlp_, detector_, "<&\xff>.pt2", "--junit", report}), {}));
  EXPECT_TRUE(Mentions(io::ReadFile(report), {R"(tests="3" failures="2")", "detect::nms",
                                              R"(name="&lt;&amp;\xff&gt;.pt2")"}));
  EXPECT_EQ(folder_.List(), std::vector<std::string>{"report.xml"});
  EXPECT_TRUE(Fails(Aoti({"check", mlp_, "--junit", folder_.Path("no/r.xml")}), 1, {"no/r.xml"}));
}

TEST_F(CheckTest, DoesNotWriteAReportOverAModel) {
  const std::string model = folder_.Write("a.pt2", "precious");
  EXPECT_TRUE(Fails(Aoti({"check", "--junit", model, mlp_}), 2, {"--junit", "a.pt2"}));
  EXPECT_EQ(io::ReadFile(model), "precious");
}

TEST_F(CheckTest, PassesAgainstThisHostsOwnManifest) {
  EXPECT_TRUE(Prints(Aoti({"check", mlp_, FixturePath("frozen_layers"), FixturePath("bert"),
                           "--against", Dump("own.json")})));
}

TEST_F(CheckTest, AnswersForAManifest) {
  EXPECT_TRUE(Refuses(Aoti({"check", detector_, "--against", Dump("bare.json")}), {"detect::nms"}));
  EXPECT_TRUE(Prints(Aoti({"check", detector_, "--against", Dump("ops.json", {"--ops", kPlugin})}),
                     {": ok"}));
}

TEST_F(CheckTest, DumpPrintsWhatItWouldWrite) {
  EXPECT_EQ(json::parse(Aoti({"abi", "dump"}).out), json::parse(io::ReadFile(Dump("m.json"))));
}

TEST_F(CheckTest, DiffTellsABreakFromAnAddition) {
  const std::string bare = Dump("bare.json");
  const std::string with_ops = Dump("ops.json", {"--ops", kPlugin});
  EXPECT_TRUE(Prints(Aoti({"abi", "diff", bare, bare}), {"no changes"}));
  EXPECT_TRUE(Prints(Aoti({"abi", "diff", bare, with_ops}), {"compatible", "detect::nms"}));
  EXPECT_TRUE(Refuses(Aoti({"abi", "diff", with_ops, bare}), {"breaking", "detect::nms"}));
  const ProcessResult result = Aoti({"abi", "diff", with_ops, bare, "--json"});
  ASSERT_EQ(result.status, 1) << result;
  EXPECT_EQ(json::parse(result.out).at("breaking"), true);
}

TEST_F(CheckTest, ABadManifestIsWrongUsage) {
  const std::string good = Dump("good.json");
  for (const std::string& bad : {folder_.Path("absent"), folder_.Write("empty", ""),
                                 folder_.Write("cut", "{"), folder_.Write("other", "{}")}) {
    EXPECT_TRUE(Fails(Aoti({"check", mlp_, "--against", bad}), 2)) << bad;
    EXPECT_TRUE(Fails(Aoti({"abi", "diff", good, bad}), 2)) << bad;
  }
}

TEST(CheckUsageTest, HasHelpAndErrors) {
  EXPECT_TRUE(Prints(Aoti({"check", "--help"}), {"--against", "Examples:\n  aoti check"}));
  EXPECT_TRUE(Prints(Aoti({"abi", "dump", "--help"}), {"--ops", "Examples:\n  aoti abi dump"}));
  EXPECT_TRUE(Prints(Aoti({"abi", "diff", "--help"}), {"--json", "Examples:\n  aoti abi diff"}));
  EXPECT_TRUE(Fails(Aoti({"check"}), 2, {"MODEL", "aoti check --help"}));
  EXPECT_TRUE(Fails(Aoti({"check", "m.pt2", "--against", ""}), 2, {"--against"}));
  EXPECT_TRUE(Fails(Aoti({"abi"}), 2, {"aoti abi --help"}));
  EXPECT_TRUE(Fails(Aoti({"abi", "diff", "old.json"}), 2, {"NEW"}));
}

}  // namespace
}  // namespace aoti::testing
