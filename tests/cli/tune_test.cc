// aoti tune, and --tuning.

#include <gtest/gtest.h>

#include <filesystem>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "tests/cli/aoti.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

ProcessResult RunAndCompare(const std::string& fixture, const std::string& tuning_path) {
  return Aoti({"run", FixturePath(fixture), "--tuning", tuning_path, "-i",
               FixturePath(fixture, "default.inputs.safetensors"), "--expect",
               FixturePath(fixture, "default.outputs.safetensors")});
}

TEST(TuneTest, ExplainsTheCandidatesAndSavesAFileThatRuns) {
  const TempDir folder;
  const std::string path = folder.Path("resnet.tuning");
  EXPECT_TRUE(Prints(Aoti({"tune", FixturePath("resnet18"), "--seconds", "0.001", "-o", path}),
                     {"calls a run", "description", "share of best", "100%", "default", "winner",
                      "Saved " + path}));
  EXPECT_EQ(folder.List(), std::vector<std::string>{"resnet.tuning"});

  const ProcessResult run = RunAndCompare("resnet18", path);
  EXPECT_TRUE(Prints(run, {"matches"}));
  EXPECT_EQ(run.err, "");
}

TEST(TuneTest, PrintsJson) {
  const TempDir folder;
  const ProcessResult result =
      Aoti({"tune", FixturePath("llama"), "--shape", "input_ids=1x9", "--threads", "1", "--seconds",
            "0.001", "--json", "-o", folder.Path("llama.tuning")});
  ASSERT_TRUE(Prints(result));
  const nlohmann::json report = nlohmann::json::parse(result.out);
  EXPECT_LE(report.at("tuned_seconds"), report.at("default_seconds"));
  const nlohmann::json& site = report.at("sites").at(0);
  EXPECT_EQ(site.at("threads"), 1);
  EXPECT_EQ(site.at("default"), site.at("candidates").at(0).at("name"));
}

TEST(TuneTest, SaysWhenThereIsNothingToChooseAndNamesTheFileAfterTheModel) {
  const TempDir folder;
  const std::string aoti = std::filesystem::absolute(InstalledPath("bin/aoti"));
  EXPECT_TRUE(Prints(RunProcess({"env", "-C", folder.path(), aoti, "tune", FixturePath("add_one")}),
                     {"Nothing to choose", "Saved model.tuning"}));
  EXPECT_EQ(RunAndCompare("add_one", folder.Path("model.tuning")).err, "");
}

TEST(TuneTest, WarnsOfADamagedFileAndFailsOnAMissingOne) {
  const TempDir folder;
  const std::string damaged = folder.Write("damaged.tuning", "not a tuning file at all");
  for (const ProcessResult& result :
       {RunAndCompare("mlp", damaged),
        Aoti({"bench", FixturePath("mlp"), "--iterations", "1", "--tuning", damaged}),
        Aoti({"tune", FixturePath("mlp"), "--tuning", damaged, "-o", folder.Path("new")})}) {
    EXPECT_TRUE(Prints(result));
    EXPECT_TRUE(Mentions(result.err, {"aoti: warning: ", damaged, "default kernels"}));
  }
  EXPECT_TRUE(Fails(RunAndCompare("mlp", folder.Path("absent")), 1, {"absent", "No such file"}));
}

TEST(TuneTest, RefusesWrongUsage) {
  EXPECT_TRUE(Prints(Aoti({"tune", "--help"}), {"--tuning", "Examples:\n  aoti tune"}));
  EXPECT_TRUE(Fails(Aoti({"tune", "m.pt2", "-o", "m.pt2"}), 2, {"the model or library"}));
  EXPECT_TRUE(Fails(Aoti({"tune", "m.pt2", "--seconds", "0"}), 2, {"--seconds"}));
  EXPECT_TRUE(Fails(Aoti({"run", "m.pt2", "--tuning", ""}), 2, {"--tuning"}));
}

}  // namespace
}  // namespace aoti::testing
