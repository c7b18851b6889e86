// Listing, reading and replacing packaged weights.
#include <aoti/weights.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "formats/tensors/compare.h"
#include "tests/support/errors.h"
#include "tests/support/every_case.h"
#include "tests/support/torch_versions.h"
#include "tests/weights/state_dict.h"

namespace aoti::testing {
namespace {

class UpdateTest : public ::testing::Test {
 protected:
  static constexpr const char* kFixture = "updatable";

  const Model& model() const { return model_; }
  const StateDict& old_weights() const { return old_; }
  const StateDict& new_weights() const { return new_; }

  ::testing::AssertionResult RunsAsCase(const char* name) const {
    return RunsAs(model_, LoadCase(kFixture, name));
  }
  std::string UpdateError(const std::vector<WeightValue>& values) const {
    return ErrorOf([&] { UpdateWeights(model_, values); });
  }

 private:
  Model model_{FixturePath(kFixture)};
  StateDict old_{kFixture, "old"};
  StateDict new_{kFixture, "new"};
};

TEST_F(UpdateTest, ListsWhatTheCompilerKept) {
  std::map<std::string, WeightInfo> listed;
  for (const WeightInfo& weight : ListWeights(model())) listed.emplace(weight.name, weight);
  EXPECT_EQ(listed.at("sliced").sizes, (std::vector<int64_t>{16, 64}));
  EXPECT_EQ(listed.at("sliced").dtype, DType::kFloat32);
  EXPECT_TRUE(listed.at("norm.running_mean").has_value);
  EXPECT_EQ(listed.count("embedding.weight") + listed.count("head.weight"), 1U);
  for (const char* dropped : {"unused", "tiny", "norm.num_batches_tracked"}) {
    EXPECT_FALSE(listed.contains(dropped)) << dropped;
  }
}

TEST_F(UpdateTest, ReadsEachWeightBeforeAndAfterAnUpdate) {
  for (const StateDict* expected : {&old_weights(), &new_weights()}) {
    for (const WeightInfo& weight : ListWeights(model())) {
      const Tensor value = ReadWeight(model(), weight.name);
      EXPECT_TRUE(value.is_contiguous());
      EXPECT_TRUE(io::Compare(value, expected->At(weight.name), {}).matches) << weight.name;
    }
    new_weights().GiveTo(model());
  }
}

TEST_F(UpdateTest, RunsFollowTheNewWeights) {
  EXPECT_TRUE(RunsAsCase("default"));
  new_weights().GiveTo(model());
  EXPECT_TRUE(RunsAsCase("new"));
  old_weights().GiveTo(model());
  EXPECT_TRUE(RunsAsCase("default"));
}

TEST_F(UpdateTest, APartialUpdateKeepsTheRest) {
  EXPECT_TRUE(RunsAsCase("default"));
  UpdateWeights(model(), new_weights().StartingWith("hidden.weight"));
  EXPECT_TRUE(RunsAsCase("partial"));
  UpdateWeights(model(), {});
  EXPECT_TRUE(RunsAsCase("partial"));
}

TEST_F(UpdateTest, TakesAnyStridesAndSharesNoMemoryWithTheCaller) {
  const TensorView value = new_weights().At("hidden.weight");
  std::vector<float> reversed_columns(size_t{64} * 64);
  const Tensor strided = Tensor::Borrow(&reversed_columns[63], {64, 64}, {-1, 64});
  for (int64_t i = 0; i < value.numel(); ++i) {
    strided.mutable_at<float>({i / 64, i % 64}) = value.data<float>()[i];
  }
  UpdateWeights(model(), {{"hidden.weight", strided}});
  std::ranges::fill(reversed_columns, 0.0F);
  ReadWeight(model(), "hidden.weight").mutable_at<float>({0, 0}) = 100;
  EXPECT_TRUE(RunsAsCase("partial"));
}

TEST_F(UpdateTest, OneErrorListsEveryProblemAndNothingChanges) {
  const TensorView matrix = new_weights().At("hidden.weight");
  const TensorView vector = new_weights().At("hidden.bias");
  const Tensor doubles = Tensor::Empty(DType::kFloat64, {64});
  EXPECT_TRUE(Mentions(UpdateError({{"hidden.weight", matrix},
                                    {"transposed", vector},
                                    {"norm.bias", doubles},
                                    {"hidden.bias", vector},
                                    {"hidden.bias", vector},
                                    {"norm.wieght", vector},
                                    {"module.sliced", vector},
                                    {"repeated", new_weights().At("sliced")}}),
                       {"transposed: expected float32[64, 64], got float32[64]",
                        "norm.bias: expected float32[64], got float64[64]",
                        "hidden.bias: it is given more than once", "did you mean norm.weight?",
                        "did you mean sliced?", "repeated: it was compiled with strides [0, 1]"}));
  EXPECT_TRUE(Mentions(UpdateError(new_weights().All()), {"unused: the model has no such weight"}));
  EXPECT_TRUE(Mentions(ErrorOf([&] { ReadWeight(model(), "slice"); }), {"did you mean sliced?"}));
  EXPECT_TRUE(RunsAsCase("default"));
}

TEST_F(UpdateTest, SkipsNoWeightThatWouldLeaveOldAndNewMixed) {
  const auto error = [&](const std::vector<WeightValue>& values) {
    return ErrorOf([&] { UpdateWeights(model(), values, {.ignore_unknown = true}); });
  };
  EXPECT_TRUE(Mentions(error(new_weights().StartingWith("")), {"tiny: ", "compiles"}));
  EXPECT_TRUE(Mentions(error(new_weights().StartingWith("embedding.")), {"tied to head.weight"}));
  EXPECT_TRUE(RunsAsCase("default"));

  const Model frozen(FixturePath("frozen_dynamic"));
  EXPECT_TRUE(Mentions(
      ErrorOf([&] { UpdateWeights(frozen, new_weights().All(), {.ignore_unknown = true}); }),
      {"hidden.weight: the model was frozen"}));
}

TEST_F(UpdateTest, TakesWeightsAtLoad) {
  LoadOptions options = {.weights = new_weights().All()};
  EXPECT_TRUE(Mentions(ErrorOf([&] { return Model(FixturePath(kFixture), options); }), {"unused"}));
  options.ignore_unknown_weights = true;
  EXPECT_TRUE(RunsAs(Model(FixturePath(kFixture), options), LoadCase(kFixture, "new")));
}

TEST_F(UpdateTest, WorksOnABareLibrary) {
  const TempDir folder;
  const Model bare(ExtractLibrary(FixturePath(kFixture), folder));
  new_weights().GiveTo(bare);
  EXPECT_TRUE(RunsAs(bare, LoadCase(kFixture, "new")));
}

TEST_F(UpdateTest, OutputsAndCopiesOutliveUpdatesAndTheModel) {
  const Case call = LoadCase(kFixture);
  std::optional<Model> closed(FixturePath(kFixture));
  const std::vector<Tensor> outputs = closed->Run(call.inputs);
  const Tensor copy = ReadWeight(*closed, "hidden.weight");
  new_weights().GiveTo(*closed);
  closed->Run(call.inputs);
  closed.reset();
  EXPECT_TRUE(MatchesEager(outputs, call.outputs));
  EXPECT_TRUE(io::Compare(copy, old_weights().At("hidden.weight"), {}).matches);
}

TEST_F(UpdateTest, TheCApiRefusesBadArguments) {
  const auto message = [](AotiError* error) { return ErrorOf([&] { ThrowIfError(error); }); };
  AotiModel* const handle = model().get();
  DLManagedTensorVersioned on_gpu = new_weights().At("hidden.bias").dlpack();
  on_gpu.dl_tensor.device = {kDLCUDA, 0};
  const std::array<AotiWeightValue, 3> values = {
      {{nullptr, &on_gpu}, {"sliced", nullptr}, {"hidden.bias", &on_gpu}}};
  EXPECT_TRUE(Mentions(message(aoti_model_update_weights(handle, values.data(), 3, 0)),
                       {"entry 0: the name is null", "sliced: the tensor is null", "cuda:0"}));
  EXPECT_TRUE(Mentions(message(aoti_model_update_weights(handle, nullptr, 1, 0)), {"null"}));
  EXPECT_TRUE(Mentions(message(aoti_model_update_weights(nullptr, nullptr, 0, 0)), {"`model`"}));
  EXPECT_TRUE(Mentions(message(aoti_model_update_weights(handle, nullptr, 0, 8)), {"flags 8"}));

  const std::array<const char*, 2> names = {"sliced", nullptr};
  std::array<DLManagedTensorVersioned*, 2> read = {&on_gpu, &on_gpu};
  EXPECT_TRUE(Mentions(message(aoti_model_read_weights(handle, names.data(), 2, read.data())),
                       {"entry 1: the name is null"}));
  EXPECT_EQ(std::ranges::count(read, nullptr), 2);

  EXPECT_EQ(aoti_model_weight(nullptr, 0), nullptr);
  EXPECT_EQ(aoti_model_weight(handle, 1000), nullptr);
  EXPECT_EQ(aoti_model_weight_has_value(handle, 1000), 0);
  EXPECT_EQ(aoti_model_weight(handle, 0)->struct_size, sizeof(AotiWeightInfo));
}

TEST(StatefulUpdateTest, PuttingABufferBackRepeatsTheRuns) {
  const Model model(FixturePath("stateful"));
  const Tensor initial = ReadWeight(model, "state");
  for (int round = 0; round < 2; ++round) {
    for (const char* name : {"default", "second", "third"}) {
      EXPECT_TRUE(RunsAs(model, LoadCase("stateful", name)));
    }
    UpdateWeights(model, {{"state", initial}});
  }
}

// A fixture and its PyTorch version.
class PackagingTest : public ::testing::TestWithParam<std::tuple<std::string, std::string>> {};

TEST_P(PackagingTest, NothingOfTheOldWeightsRemainsAndTheyCanBePutBack) {
  const auto& [fixture, version] = GetParam();
  const std::string path = FixturePath(fixture, "model.pt2", version);
  const Case call = LoadCase(fixture, "default", version);
  const Model model(path);
  ASSERT_TRUE(RunsAs(model, call));  // Packs what can be packed.

  std::vector<Tensor> owners;
  std::vector<WeightValue> original;
  std::vector<WeightValue> halved;
  for (const WeightInfo& weight : ListWeights(model)) {
    if (weight.dtype != DType::kFloat32) continue;
    original.push_back({weight.name, owners.emplace_back(ReadWeight(model, weight.name))});
    const Tensor& half = owners.emplace_back(ReadWeight(model, weight.name));
    for (float& element : std::span(half.mutable_data<float>(), half.numel())) element /= 2;
    halved.push_back({weight.name, half});
  }
  UpdateWeights(model, halved);
  EXPECT_FALSE(RunsAs(model, call));
  EXPECT_TRUE(
      MatchesEager(model.Run(call.inputs), Model(path, {.weights = halved}).Run(call.inputs)));
  UpdateWeights(model, original);
  EXPECT_TRUE(RunsAs(model, call));
}

INSTANTIATE_TEST_SUITE_P(Current, PackagingTest,
                         ::testing::Combine(::testing::Values("weights_appended", "weights_blob",
                                                              "weights_folded", "frozen_layers",
                                                              "frozen_dynamic", "autotuned_linear",
                                                              "llama"),
                                            ::testing::Values(std::string(kDefaultTorchVersion))),
                         [](const auto& fixture) { return std::get<0>(fixture.param); });

INSTANTIATE_TEST_SUITE_P(Older, PackagingTest,
                         ::testing::Combine(::testing::Values("appended_and_folded", "mlp"),
                                            ::testing::ValuesIn(OlderTorchVersions())));

// The code of an instance that goes would unmap them, as it believes that it mapped them.
TEST(AppendedWeightsTest, OutliveTheInstanceThatAnUpdateReplaces) {
  const Model model(FixturePath("weights_appended"));
  const std::string name = ListWeights(model).at(0).name;
  for (int update = 0; update < 3; ++update) {
    UpdateWeights(model, {{name, ReadWeight(model, name)}});
    EXPECT_TRUE(RunsAsEager(model, "weights_appended"));
  }
}

}  // namespace
}  // namespace aoti::testing
