// `aoti --weights`, and what the other subcommands say of a package without weights.
#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "formats/tensors/tensor_file.h"
#include "tests/cli/aoti.h"
#include "tests/weights/state_dict.h"

namespace aoti::testing {
namespace {

ProcessResult RunCase(const char* fixture, const std::string& name,
                      const std::vector<std::string>& weight_files) {
  std::vector<std::string> arguments = {
      "run",      FixturePath(fixture),
      "-i",       FixturePath(fixture, name + ".inputs.safetensors"),
      "--expect", FixturePath(fixture, name + ".outputs.safetensors")};
  for (const std::string& file : weight_files) arguments.push_back("--weights=" + file);
  return Aoti(arguments);
}

std::string Save(const std::string& path, const std::vector<WeightValue>& values) {
  std::vector<io::NamedView> views;
  views.reserve(values.size());
  for (const auto& [name, tensor] : values) views.push_back({name, tensor});
  io::WriteTensorFile(path, views);
  return path;
}

TEST(WeightsOptionTest, TakesAWholeStateDictAndNotesWhatItIgnores) {
  const TempDir folder;
  const std::string file = Save(folder.Path("w.safetensors"), StateDict("updatable", "new").All());
  const ProcessResult result = RunCase("updatable", "new", {file});
  EXPECT_TRUE(Prints(result, {"matches"}));
  EXPECT_TRUE(Mentions(result.err, {"note: ignoring", "unused", "norm.num_batches_tracked"}));
}

TEST(WeightsOptionTest, RefusesAWeightThatWasCompiledIn) {
  EXPECT_TRUE(Fails(RunCase("updatable", "new", {FixturePath("updatable", "new.safetensors")}), 1,
                    {"no weight was changed", "tiny: ", "aoti_runner.export"}));
}

TEST(WeightsOptionTest, NotesTheWeightsThatItKeeps) {
  const TempDir folder;
  const std::string file =
      Save(folder.Path("w.npz"), StateDict("updatable", "new").StartingWith("hidden.weight"));
  const ProcessResult result = RunCase("updatable", "partial", {file});
  EXPECT_TRUE(Prints(result, {"matches"}));
  EXPECT_TRUE(Mentions(result.err, {"keep their packaged values"}));
}

TEST(WeightsOptionTest, JoinsShards) {
  constexpr const char* kFixture = "absent_and_folded";
  const TempDir folder;
  const StateDict weights(kFixture, "new");
  const std::string first = Save(folder.Path("1.safetensors"), weights.StartingWith("linear."));
  const std::string second = Save(folder.Path("2.safetensors"), weights.StartingWith("gate"));
  EXPECT_TRUE(Prints(RunCase(kFixture, "new", {first, second}), {"matches"}));
  EXPECT_TRUE(Fails(RunCase(kFixture, "new", {first}), 1, {"not been given: gate", "--weights"}));
  EXPECT_TRUE(Fails(RunCase(kFixture, "new", {second, second}), 1, {"gate", "more than once"}));
}

TEST(WeightsOptionTest, RefusesAFileThatMatchesNothing) {
  const TempDir folder;
  const StateDict weights("updatable", "new");
  const std::vector<WeightValue> wrapped = {{"module.sliced", weights.At("sliced")}};
  EXPECT_TRUE(Fails(RunCase("updatable", "default", {Save(folder.Path("w.npz"), wrapped)}), 1,
                    {"did you mean sliced?"}));
  EXPECT_TRUE(Fails(RunCase("updatable", "default", {Save(folder.Path("w.npy"), wrapped)}), 1,
                    {"w.npy holds no named tensors"}));
}

TEST(WeightsOptionTest, EverySubcommandTakesAPackageWithoutWeights) {
  const TempDir folder;
  const std::string model = FixturePath("weights_absent");
  const StateDict all("weights_absent", "weights");
  std::vector<WeightValue> kept;
  for (const WeightInfo& weight : ListWeights(Model(model))) {
    kept.push_back({weight.name, all.At(weight.name)});
  }
  const std::string weights = "--weights=" + Save(folder.Path("w.safetensors"), kept);
  EXPECT_TRUE(Prints(Aoti({"check", model}), {": ok", "note: ", "not in the package"}));
  const ProcessResult inspected = Aoti({"inspect", model});
  EXPECT_TRUE(Prints(inspected, {"not in the package", "layers.0.weight"}));
  EXPECT_FALSE(Mentions(inspected.out, {"cannot load"}));
  EXPECT_FALSE(Mentions(inspected.out, {"may be written"}));
  EXPECT_TRUE(Prints(Aoti({"inspect", FixturePath("absent_and_stateful")}), {", may be written"}));
  EXPECT_TRUE(Prints(Aoti({"bench", model, weights, "--random", "--iterations=2", "--warmup=0"})));
  EXPECT_TRUE(Prints(Aoti(
      {"tune", model, weights, "--random", "--seconds=0.01", "-o", folder.Path("model.tuning")})));
}

}  // namespace
}  // namespace aoti::testing
