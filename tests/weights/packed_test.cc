// Weights that give way to packed copies: with the load option `precision`, and by their dtype.
#include <aoti/weights.h>
#include <gtest/gtest.h>

#include <cstdint>
#include <string>
#include <vector>

#include "formats/tensors/compare.h"
#include "tests/cli/aoti.h"
#include "tests/support/errors.h"
#include "tests/support/process.h"
#include "tests/weights/state_dict.h"

namespace aoti::testing {
namespace {

double ErrorBeside(const TensorView& actual, const TensorView& expected) {
  return io::Compare(actual, expected, {}).relative_error;
}

double RunError(const Model& model, const Case& call) {
  return ErrorBeside(model.Run(call.inputs).at(0), call.outputs.at(0));
}

struct Rounding {
  std::string precision;
  double least_error;
  double most_error;
  double size;  // Of a weight, as a share of the original's.
};

class PrecisionTest : public ::testing::TestWithParam<Rounding> {
 protected:
  static Model Load(const std::string& path = FixturePath("roundable")) {
    return Model(path, {.precision = GetParam().precision});
  }
  static ::testing::AssertionResult IsRounded(double error) {
    if (error > GetParam().least_error && error < GetParam().most_error) {
      return ::testing::AssertionSuccess();
    }
    return ::testing::AssertionFailure() << "the error is " << error;
  }
};

TEST_P(PrecisionTest, RoundsTheLargeWeightsAndThoseThatReplaceThem) {
  const Model model = Load();
  for (const char* which : {"old", "new"}) {
    const StateDict weights("roundable", which);
    const bool is_new = which == std::string("new");
    if (is_new) weights.GiveTo(model);
    EXPECT_TRUE(IsRounded(RunError(model, LoadCase("roundable", is_new ? "new" : "default"))));
    for (const char* name : {"wide.weight", "narrow"}) {
      EXPECT_TRUE(IsRounded(ErrorBeside(ReadWeight(model, name), weights.At(name)))) << name;
    }
    for (const char* name : {"embedding.weight", "small.weight", "wide.bias"}) {
      EXPECT_EQ(ErrorBeside(ReadWeight(model, name), weights.At(name)), 0) << name;
    }
  }
}

TEST_P(PrecisionTest, FreesTheOriginalsAsItLoads) {
  if (kSanitized) GTEST_SKIP() << "a sanitizer holds freed memory back";
  constexpr double kWeightBytes = 2 * 4096 * 1024 * sizeof(float);
  constexpr double kOtherBytes = 8e6;
  const Model warm(FixturePath("mlp"));
  const int64_t before = StatusBytes("VmRSS:");
  const Model model = Load();
  EXPECT_LT(StatusBytes("VmRSS:") - before, GetParam().size * kWeightBytes + kOtherBytes);
}

TEST_P(PrecisionTest, RoundsTheWeightsOfABareLibraryToo) {
  const TempDir folder;
  const Model model = Load(ExtractLibrary(FixturePath("roundable"), folder));
  const Case call = LoadCase("roundable");
  EXPECT_EQ(ErrorBeside(model.Run(call.inputs).at(0), Load().Run(call.inputs).at(0)), 0);
}

INSTANTIATE_TEST_SUITE_P(All, PrecisionTest,
                         ::testing::Values(Rounding{"bf16", 1e-4, 0.01, 0.5},
                                           Rounding{"int8", 1e-3, 0.04, 0.25},
                                           Rounding{"int4", 0.02, 0.3, 0.15}),
                         [](const auto& each) { return each.param.precision; });

TEST(PackedTest, TheDefaultIsExactAndAnUnknownPrecisionIsRefused) {
  const std::string path = FixturePath("roundable");
  EXPECT_TRUE(RunsAs(Model(path), LoadCase("roundable")));
  EXPECT_TRUE(RunsAs(Model(path, {.precision = "exact"}), LoadCase("roundable")));
  EXPECT_TRUE(Mentions(ErrorOf([&] { Model(path, {.precision = "fp8"}); }), {"int4", "'fp8'"}));
}

TEST(PackedTest, APrecisionThatChangesNothingIsAWarning) {
  EXPECT_TRUE(Model(FixturePath("roundable"), {.precision = "bf16"}).warnings().empty());
  for (const char* fixture : {"mlp", "roundable_stateful"}) {
    const Model model(FixturePath(fixture), {.precision = "bf16"});
    EXPECT_TRUE(Mentions(model.warnings().at(0), {"no effect"}));
    EXPECT_TRUE(RunsAs(model, LoadCase(fixture)));
  }
}

TEST(PackedTest, AModelWithStateKeepsItAndItsWeights) {
  constexpr const char* kFixture = "roundable_stateful";
  const Model model(FixturePath(kFixture));
  const Model rounded(FixturePath(kFixture), {.precision = "int4"});
  for (const char* name : {"default", "again"}) {
    const Case call = LoadCase(kFixture, name);
    EXPECT_TRUE(RunsAs(model, call));
    const double error = RunError(rounded, call);
    EXPECT_TRUE(error > 0.02 && error < 0.3) << error;
  }
  const StateDict weights(kFixture, "old");
  for (const char* name : {"wide.weight", "narrow"}) {
    EXPECT_EQ(ErrorBeside(ReadWeight(model, name), weights.At(name)), 0) << name;
  }
}

TEST(PackedTest, IntegerWeightsReadTheSameAfterARun) {
  for (const char* fixture : {"quantized_products", "quantized_layers", "static_int8_cnn"}) {
    const Model model(FixturePath(fixture));
    std::vector<std::string> names;
    for (const WeightInfo& weight : ListWeights(model)) names.push_back(weight.name);
    const std::vector<Tensor> before = ReadWeights(model, names);
    model.Run(LoadCase(fixture).inputs);
    EXPECT_TRUE(MatchesEager(ReadWeights(model, names), before, 0)) << fixture;
  }
}

TEST(PackedTest, AStaticallyQuantizedNetworkMatchesEager) {
  // A sum that lies near the middle of two levels may round to the other one.
  EXPECT_LT(RunError(Model(FixturePath("static_int8_cnn")), LoadCase("static_int8_cnn")), 0.02);
}

TEST(PackedTest, TheCommandShowsTheErrorAndTheSpeedBesideTheExactModel) {
  const std::string path = FixturePath("roundable");
  const std::string inputs = FixturePath("roundable", "default.inputs.safetensors");
  EXPECT_TRUE(Prints(Aoti({"run", path, "-i", inputs, "--precision=int8", "--compare-exact"}),
                     {"exact", "times as fast", "error of output0", "of the largest value"}));
  EXPECT_TRUE(Prints(Aoti({"bench", path, "-i", inputs, "--precision=bf16", "--compare-exact",
                           "--iterations=1", "--json"}),
                     {"exact_p50_us", "speed_up", "\"relative_error\": 0.00"}));
  EXPECT_TRUE(Fails(Aoti({"run", path, "--random", "--compare-exact"}), 2, {"--precision"}));
  EXPECT_TRUE(Fails(Aoti({"run", path, "--random", "--precision=int3"}), 2, {"int4"}));
}

}  // namespace
}  // namespace aoti::testing
