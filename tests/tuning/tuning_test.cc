// Tunes real models through the public API, and runs them with the files.

#include <aoti/model.h>
#include <aoti/tuning.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "formats/tensors/dense.h"
#include "formats/tensors/file.h"
#include "schemas/tuning_file.h"
#include "tests/support/errors.h"
#include "tests/support/fixtures.h"
#include "tests/support/temp_dir.h"

namespace aoti::testing {
namespace {

using Json = nlohmann::json;
using schemas::TuningFile;

constexpr int kThreads = 2;
constexpr double kBriefly = 1e-6;

Model Load(const std::string& name, const std::string& tuning_path = "") {
  return Model(FixturePath(name), {.num_threads = kThreads, .tuning_path = tuning_path});
}

TuningFile ReadTuning(const std::string& path) { return schemas::ReadTuningFile(*OpenFile(path)); }

std::string BitsOf(const std::vector<Tensor>& outputs) {
  std::string bits;
  for (const Tensor& output : outputs) bits += io::BytesOf(io::Dense(output));
  return bits;
}

size_t MostCandidates(const Json& report) {
  size_t most = 1;
  for (const Json& site : report.at("sites")) most = std::max(most, site.at("candidates").size());
  return most;
}

// Gives each site of `report` its nth candidate, counting round.
std::vector<TuningFile::Choice> NthChoices(const Json& report, size_t n) {
  std::vector<TuningFile::Choice> choices;
  for (const Json& site : report.at("sites")) {
    const Json& candidates = site.at("candidates");
    choices.push_back({site.at("op"), site.at("key"), site.at("threads"),
                       candidates.at(n % candidates.size()).at("name")});
  }
  return choices;
}

class TuningTest : public ::testing::Test {
 protected:
  Json TuneToFile(const Model& model, const Case& call) const {
    return Json::parse(Tune(model, call.inputs, {.output_path = path_, .seconds = kBriefly}));
  }

  std::string Write(const TuningFile& file) const {
    return folder_.Write("edited.tuning", schemas::WriteTuningFile(file));
  }

  TempDir folder_;
  std::string path_ = folder_.Path("model.tuning");
};

class TunedModelTest : public TuningTest, public ::testing::WithParamInterface<const char*> {};

TEST_P(TunedModelTest, SavesTheWinnersAndStillMatchesEager) {
  const Case call = LoadCase(GetParam());
  const Model model = Load(GetParam());
  const std::string before = BitsOf(model.Run(call.inputs));
  const Json report = TuneToFile(model, call);
  EXPECT_TRUE(BitsOf(model.Run(call.inputs)) == before) << "tuning changed the model's kernels";

  const std::vector<TuningFile::Choice> saved = ReadTuning(path_).choices;
  ASSERT_FALSE(saved.empty());
  EXPECT_EQ(saved.size(), report.at("sites").size());
  for (const Json& site : report.at("sites")) {
    const TuningFile::Choice winner = {site.at("op"), site.at("key"), kThreads, site.at("winner")};
    EXPECT_EQ(std::ranges::count(saved, winner), 1) << site;
    for (const Json& candidate : site.at("candidates")) {
      EXPECT_NE(candidate.at("description"), "") << site;
      EXPECT_TRUE(candidate.at("error").is_null()) << site;
      EXPECT_GE(candidate.at("samples"), 2) << site;
    }
  }

  const Model tuned = Load(GetParam(), path_);
  EXPECT_EQ(tuned.warnings(), std::vector<std::string>{});
  EXPECT_TRUE(MatchesEager(tuned.Run(call.inputs), call.outputs));

  // Whichever candidates had won.
  TuningFile file = ReadTuning(path_);
  for (size_t n = 1; n < MostCandidates(report); ++n) {
    file.choices = NthChoices(report, n);
    EXPECT_TRUE(MatchesEager(Load(GetParam(), Write(file)).Run(call.inputs), call.outputs)) << n;
  }
}

INSTANTIATE_TEST_SUITE_P(Fixtures, TunedModelTest, ::testing::Values("resnet18", "bert"),
                         [](const auto& info) { return info.param; });

// Candidates round differently, so the last bits of a result tell whether the defaults ran.
TEST_F(TuningTest, OnlyASoundFileFromThisCpuChangesWhatRuns) {
  const Case call = LoadCase("resnet18");
  const Model model = Load("resnet18");
  const std::string default_bits = BitsOf(model.Run(call.inputs));
  const Json report = TuneToFile(model, call);
  const auto runs_defaults = [&](const Model& loaded) {
    return BitsOf(loaded.Run(call.inputs)) == default_bits;
  };
  const auto expect_ignored = [&](const std::string& path, std::string_view reason) {
    const Model loaded = Load("resnet18", path);
    ASSERT_EQ(loaded.warnings().size(), 1U) << reason;
    EXPECT_TRUE(Mentions(loaded.warnings()[0], {path, reason, "default kernels"}));
    EXPECT_TRUE(runs_defaults(loaded)) << reason;
  };

  TuningFile sound = ReadTuning(path_);
  sound.choices = NthChoices(report, 0);
  EXPECT_TRUE(runs_defaults(Load("resnet18", Write(sound))));
  // Those that only split the work differently round alike.
  size_t n = MostCandidates(report);
  do {
    ASSERT_GT(--n, 0U) << "no file changed the result";
    sound.choices = NthChoices(report, n);
  } while (runs_defaults(Load("resnet18", Write(sound))));

  TuningFile file = sound;
  file.processor.model = "OtherVendor family 1 model 2";
  expect_ignored(Write(file), "another CPU, OtherVendor family 1 model 2");
  file = sound;
  file.processor.instruction_sets.emplace_back("FUTURE");
  expect_ignored(Write(file), "FUTURE");
  file = sound;
  ++file.version;
  expect_ignored(Write(file), "format version");
  file = sound;
  for (TuningFile::Choice& choice : file.choices) choice.threads = 7;
  expect_ignored(Write(file), "thread count of 7");

  std::string bytes = schemas::WriteTuningFile(sound);
  expect_ignored(folder_.Write("short", bytes.substr(0, bytes.size() - 1)), "damaged");
  bytes[bytes.size() / 2] ^= 1;
  expect_ignored(folder_.Write("flipped", bytes), "checksum");

  file = sound;
  for (TuningFile::Choice& choice : file.choices) choice.candidate = "withdrawn";
  EXPECT_TRUE(runs_defaults(Load("resnet18", Write(file))));
}

TEST_F(TuningTest, AddsShapesToTheLoadedFileAndReplacesThoseTimedAgain) {
  TuneToFile(Load("llama"), LoadCase("llama"));
  TuningFile first = ReadTuning(path_);
  ASSERT_FALSE(first.choices.empty());
  for (TuningFile::Choice& choice : first.choices) choice.candidate = "stale";
  const auto count_stale = [&] {
    return std::ranges::count(ReadTuning(path_).choices, "stale", &TuningFile::Choice::candidate);
  };

  TuneToFile(Load("llama", Write(first)), LoadCase("llama", "odd"));
  const size_t both = ReadTuning(path_).choices.size();
  EXPECT_GT(both, first.choices.size());
  EXPECT_GT(count_stale(), 0);

  TuneToFile(Load("llama", path_), LoadCase("llama"));
  EXPECT_EQ(ReadTuning(path_).choices.size(), both);
  EXPECT_EQ(count_stale(), 0);
}

TEST_F(TuningTest, TunesForTheGivenThreadCount) {
  const Case call = LoadCase("llama");
  const Json report =
      Json::parse(Tune(Load("llama"), {call.inputs[0]}, {.seconds = kBriefly, .num_threads = 1}));
  EXPECT_EQ(report.at("sites").at(0).at("threads"), 1);
}

TEST_F(TuningTest, AFileThatCannotBeReadIsAnError) {
  EXPECT_TRUE(Mentions(ErrorOf([&] { Load("mlp", path_); }), {path_, "No such file"}));
  EXPECT_TRUE(Mentions(ErrorOf([&] { Load("mlp", folder_.path()); }), {"not a regular file"}));
}

TEST_F(TuningTest, RefusesBadArgumentsAndKeepsTheOldFile) {
  const Model model = Load("mlp");
  const Case call = LoadCase("mlp");
  folder_.Write("model.tuning", "old");
  const auto error_with = [&](const std::vector<Tensor>& inputs, const TuneOptions& options) {
    return ErrorOf([&] { Tune(model, inputs, options); });
  };
  EXPECT_TRUE(Mentions(error_with(LoadCase("add_one").inputs, {.output_path = path_}), {"input"}));
  EXPECT_TRUE(Mentions(error_with(call.inputs, {.seconds = NAN}), {"seconds"}));
  EXPECT_TRUE(Mentions(error_with(call.inputs, {.num_threads = -1}), {"num_threads"}));
  EXPECT_TRUE(Mentions(error_with(call.inputs, {.output_path = folder_.Path("absent/x")}),
                       {"there is no folder"}));
  EXPECT_EQ(io::ReadFile(path_), "old");

  char* json = nullptr;
  const auto c_error_with = [](AotiModel* handle, size_t num_inputs, char** out) {
    return ErrorOf(
        [&] { ThrowIfError(aoti_model_tune(handle, nullptr, nullptr, num_inputs, out)); });
  };
  EXPECT_TRUE(Mentions(c_error_with(nullptr, 0, &json), {"`model` is null"}));
  EXPECT_TRUE(Mentions(c_error_with(model.get(), 1, &json), {"`inputs` is null"}));
  EXPECT_TRUE(Mentions(c_error_with(model.get(), 0, nullptr), {"`json` is null"}));
  EXPECT_EQ(aoti_model_warning(nullptr, 0), nullptr);
  EXPECT_EQ(aoti_model_warning(model.get(), 0), nullptr);
}

}  // namespace
}  // namespace aoti::testing
