// The subcommands that report on a model: inspect and bench.

#include <gtest/gtest.h>

#include <nlohmann/json.hpp>

#include "tests/cli/aoti.h"

namespace aoti::testing {
namespace {

using nlohmann::json;

json Report(const std::vector<std::string>& arguments) {
  const ProcessResult result = Aoti(arguments);
  EXPECT_TRUE(Prints(result));
  return json::parse(result.out);
}

TEST(InspectTest, DescribesAModel) {
  EXPECT_TRUE(Prints(Aoti({"inspect", FixturePath("mlp")}),
                     {"cpu", "instruction set", "input0", "0..64, 10]", "output0", "in the library",
                      "float32[16, 10]", "aoti_torch_cpu_addmm_out"}));
  EXPECT_TRUE(
      Prints(Aoti({"inspect", FixturePath("two_models"), "--model", "decoder"}), {"encoder"}));
}

TEST(InspectTest, PrintsJson) {
  const json report = Report({"inspect", FixturePath("mlp"), "--json"});
  const json& input = report.at("signature").at("inputs").at(0);
  EXPECT_EQ(input.at("dtype"), "float32");
  EXPECT_EQ(input.at("dims").at(0).at("max"), 64);
  // The last bias has one element, which PyTorch compiles into the code.
  EXPECT_EQ(report.at("weights").at("tensors").size(), 3U);
  EXPECT_TRUE(report.at("problems").empty());
}

TEST(InspectTest, ShowsMetadataAndExtraFiles) {
  const json report = Report({"inspect", FixturePath("annotated"), "--json"});
  EXPECT_EQ(report.at("metadata").at("labels"), "cat\ndog");
  EXPECT_TRUE(Mentions(report.at("files").dump(), {"configs/run.json", "vocabulary.txt"}));
  EXPECT_TRUE(Prints(Aoti({"inspect", FixturePath("annotated")}),
                     {"owner", "Zoë", "cat\\x0adog", "vocabulary.txt"}));
}

TEST(InspectTest, ListsEveryModelOfAPackage) {
  const std::string package = FixturePath("annotated", "several.pt2");
  const json report = Report({"inspect", package, "--json"});
  EXPECT_EQ(report.at("metadata").at("labels"), "cat\ndog");
  ASSERT_EQ(report.at("all_models").size(), 2U);
  for (const json& model : report.at("all_models")) {
    EXPECT_EQ(model.at("signature").at("inputs").size(), 1U);
  }
  EXPECT_TRUE(Prints(Aoti({"inspect", package}), {"prefill", "decode", "float32[8, 10]"}));
}

TEST(InspectTest, SucceedsOnAModelThatCannotLoad) {
  EXPECT_TRUE(Prints(Aoti({"inspect", FixturePath("unsupported_ops")}),
                     {"cannot load here", "_fused_moving_avg_obs_fq_helper", "remedy"}));
}

TEST(BenchTest, PrintsJson) {
  const json report = Report({"bench", FixturePath("mlp"), "--iterations", "37", "--warmup", "0",
                              "--json", "-i", FixturePath("mlp", "max.inputs.safetensors")});
  EXPECT_EQ(report.at("iterations"), 37);
  for (const char* key : {"load_ms", "first_run_ms", "p50_us", "peak_rss_bytes", "memory_bytes"}) {
    EXPECT_GT(report.at(key).get<double>(), 0) << key;
  }
  EXPECT_LE(report.at("p50_us").get<double>(), report.at("p99_us").get<double>());
  EXPECT_NEAR(report.at("mean_us").get<double>() * report.at("runs_per_second").get<double>(), 1e6,
              100);
}

TEST(BenchTest, CountsTheRunsOfEveryCaller) {
  const json report = Report({"bench", FixturePath("mlp"), "--callers", "3", "--threads", "1",
                              "--iterations", "37", "--warmup", "2", "--json"});
  EXPECT_EQ(report.at("callers"), 3);
  EXPECT_EQ(report.at("iterations"), 3 * 37);
  // The product is the mean number of runs in progress.
  EXPECT_LE(report.at("mean_us").get<double>() * report.at("runs_per_second").get<double>(),
            3.001e6);
  EXPECT_TRUE(Prints(
      Aoti({"bench", FixturePath("mlp"), "--callers", "2", "--iterations", "3", "--warmup", "0"}),
      {"over 6 runs", "from 2 callers"}));
  EXPECT_TRUE(Fails(Aoti({"bench", FixturePath("mlp"), "--callers", "0"}), 2, {"--callers"}));
}

TEST(BenchTest, MakesUpInputsWhenGivenNone) {
  EXPECT_TRUE(Prints(Aoti({"bench", FixturePath("add_one"), "--iterations", "3", "--warmup", "1"}),
                     {"float32[4, 4]", "first run", "p50", "p99", "over 3 runs", "peak memory"}));
}

}  // namespace
}  // namespace aoti::testing
