#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <thread>
#include <vector>

#include "formats/tensors/file.h"
#include "tests/cli/aoti.h"
#include "tests/observe/clock.h"
#include "tests/observe/support.h"

namespace aoti::testing {
namespace {

using nlohmann::json;

double SumOfRows(const json& report) {
  double sum = 0;
  for (const json& row : report.at("rows")) sum += row.at("seconds").get<double>();
  return sum;
}

TEST(ProfileTest, RowsAreByOperatorAndShapeAndSumToTheRuns) {
  FakeClock clock{.tick = 1000};
  const Model model(FixturePath("mlp"), {.observe = clock.Options()});
  const Observer profile = Observer::Profile();
  for (const char* name : {"default", "default", "one"})
    RunWith(model, LoadCase("mlp", name).inputs, profile);

  const json report = json::parse(profile.Finish());
  std::map<std::string, int> calls;
  for (const json& row : report.at("rows")) {
    calls[row.at("name").get<std::string>() + row.at("shapes").get<std::string>()] =
        row.at("calls");
  }
  EXPECT_EQ(calls["addmmfloat32[16], float32[8, 10], float32[10, 16]"], 2);
  EXPECT_EQ(calls["addmmfloat32[16], float32[1, 10], float32[10, 16]"], 1);
  EXPECT_EQ(calls["(the model's own kernels)"], 3);
  EXPECT_EQ(report.at("runs"), 3);
  const double total = static_cast<double>(ModelCounters(model).run_time.total_ns) / 1e9;
  EXPECT_DOUBLE_EQ(report.at("seconds"), total);
  EXPECT_NEAR(SumOfRows(report), total, 1e-12);
}

TEST(ProfileTest, PackingHasItsOwnRowAndAFailedRunCounts) {
  const Observer profile = Observer::Profile();
  RunWith(Model(FixturePath("frozen_layers")), LoadCase("frozen_layers").inputs, profile);
  EXPECT_NE(
      ErrorOf([&] { RunWith(LoadScale(FailSecondCall), LoadCase("op_scale").inputs, profile); }),
      "");
  const json report = json::parse(profile.Finish());
  EXPECT_TRUE(Mentions(report.dump(), {"(pack)", "matrix::scale"}));
  EXPECT_NEAR(SumOfRows(report), report.at("seconds"), 1e-12);
}

TEST(ProfileTest, TheChromeTraceNestsOperatorsInTheirRun) {
  const TempDir folder;
  FakeClock clock;
  const Model model =
      LoadScale([&](double factor) { clock.now += static_cast<int64_t>(factor) * 1000; },
                {.label = kHostileName, .observe = clock.Options()});
  RunWith(model, LoadCase("op_scale").inputs, Observer::Profile(folder.Path("profile.json")));

  std::vector<json> timeline;
  const json trace = json::parse(io::ReadFile(folder.Path("profile.json")));
  for (const json& event : trace.at("traceEvents")) {
    EXPECT_EQ(event.at("ph"), "X");
    EXPECT_TRUE(event.at("pid").is_number() && event.at("tid").is_number());
    if (event.at("dur") != 0)
      timeline.push_back({event.at("name"), event.at("ts"), event.at("dur")});
  }
  EXPECT_EQ(json(timeline),
            json::parse(R"([["run", 0, 5], ["matrix::scale", 0, 2], ["matrix::scale", 2, 3]])"));
  EXPECT_EQ(trace["traceEvents"][0]["args"]["model"], kHostileNameMadePlain);
}

TEST(ProfileTest, ConcurrentRunsAddUp) {
  const Observer profile = Observer::Profile();
  const Model model(FixturePath("mlp"),
                    {.num_threads = 1, .max_instances = 2, .observe = Adding({&profile})});
  const Case call = LoadCase("mlp");
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int i = 0; i < 50; ++i) model.Run(call.inputs);
      const json report = json::parse(profile.Finish());
      EXPECT_NEAR(SumOfRows(report), report.at("seconds"), 1e-12);
    });
  }
  threads.clear();
  EXPECT_EQ(json::parse(profile.Finish()).at("runs"), 200);
}

TEST(ProfileTest, TheCommandPrintsATableAndWritesTheFile) {
  const TempDir folder;
  const std::string path = folder.Path("profile.json");
  for (const char* count : {"--repeat=4", "--iterations=4"}) {
    const char* command = Mentions(count, {"repeat"}) ? "run" : "bench";
    EXPECT_TRUE(Prints(
        Aoti({command, FixturePath("mlp"), "--random", count, "--profile", path, "--timing"}),
        {"share", "calls", "addmm", "(the model's own kernels)", "100.0%", "4 runs", "verify"}));
    EXPECT_EQ(json::parse(io::ReadFile(path)).at("traceEvents").size(), 4 * 6);
  }
  EXPECT_TRUE(
      Fails(Aoti({"run", FixturePath("mlp"), "--random", "--profile", folder.Path("absent/x")}), 1,
            {"cannot write", "absent"}));
  EXPECT_TRUE(Fails(Aoti({"run", FixturePath("mlp"), "--profile", "model.pt2"}), 2, {"model.pt2"}));
}

}  // namespace
}  // namespace aoti::testing
