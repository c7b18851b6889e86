// Updates, loads and closes beside runs.
#include <aoti/ops.h>
#include <aoti/weights.h>
#include <gtest/gtest.h>

#include <array>
#include <atomic>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/errors.h"
#include "tests/weights/state_dict.h"

namespace aoti::testing {
namespace {

// Calls `body` over and over on each of `count` threads, for as long as it exists.
class Repeaters {
 public:
  Repeaters(int count, const std::function<void()>& body) {
    for (int i = 0; i < count; ++i) {
      threads_.emplace_back([body](const std::stop_token& stop) {
        while (!stop.stop_requested()) {
          body();
          std::this_thread::yield();
        }
      });
    }
  }

 private:
  std::vector<std::jthread> threads_;
};

// The parameter is max_instances.
class ConcurrentSwapTest : public ::testing::TestWithParam<size_t> {
 protected:
  static Model Load(const char* fixture) {
    return Model(FixturePath(fixture), {.num_threads = 1,
                                        .max_instances = GetParam(),
                                        .weights = StateDict(fixture, "old").All(),
                                        .ignore_unknown_weights = true});
  }
};

TEST_P(ConcurrentSwapTest, EightThreadsWithEveryThirdCallFailingSeeNoMixedWeights) {
  const Model model = Load("updatable");
  const std::array weights = {StateDict("updatable", "old"), StateDict("updatable", "new")};
  const std::array calls = {LoadCase("updatable"), LoadCase("updatable", "new")};
  std::array<int64_t, 16> tokens{};
  tokens[7] = 96;
  const Tensor out_of_range = Tensor::Borrow(tokens.data(), {16});

  std::array<std::atomic<int>, 2> seen{};
  const Repeaters callers(8, [&] {
    for (int i = 0; i < 2; ++i) {
      const std::vector<Tensor> outputs = model.Run(calls[0].inputs);
      const bool is_new = MatchesEager(outputs, calls[1].outputs);
      EXPECT_TRUE(is_new || MatchesEager(outputs, calls[0].outputs));
      ++seen[is_new ? 1 : 0];
    }
    EXPECT_TRUE(Mentions(ErrorOf([&] { model.Run({out_of_range}); }), {"out of bounds"}));
  });
  for (int swap = 1; !HasFailure() && (swap < 40 || seen[0] < 100 || seen[1] < 100); ++swap) {
    weights[swap % 2].GiveTo(model);
    EXPECT_TRUE(RunsAs(model, calls[swap % 2]));
  }
}

TEST_P(ConcurrentSwapTest, NoRunSeesOlderWeightsThanOneThatEndedBeforeIt) {
  const Model model = Load("absent_and_folded");
  const Case call = LoadCase("absent_and_folded");
  const float zero = 0;
  // Every output is then twice the bias.
  const auto set_bias = [&](const float bias) {
    UpdateWeights(model, {{"linear.weight", Tensor::Borrow(&zero, {16, 10}, {0, 0})},
                          {"gate", Tensor::Borrow(&zero, {16}, {0})},
                          {"linear.bias", Tensor::Borrow(&bias, {16}, {0})}});
  };
  set_bias(0);
  std::atomic<float> seen{0};
  const Repeaters callers(4, [&] {
    const float earlier = seen;
    const float bias = model.Run(call.inputs)[0].at<float>({0, 0}) / 2;
    EXPECT_GE(bias, earlier);
    seen = bias;
  });
  for (int bias = 1; bias <= 40; ++bias) {
    set_bias(static_cast<float>(bias));
    seen = static_cast<float>(bias);
  }
}

INSTANTIATE_TEST_SUITE_P(Instances, ConcurrentSwapTest, ::testing::Values(1, 3, 8));

TEST(ConcurrentUpdatesTest, UpdatesOfDifferentWeightsLoseNoneOfEachOthers) {
  const Model model(FixturePath("updatable"), {.num_threads = 1});
  const StateDict weights("updatable", "new");
  std::vector<std::jthread> updaters;
  for (const WeightInfo& weight : ListWeights(model)) {
    updaters.emplace_back(
        [&, name = weight.name] { UpdateWeights(model, {{name, weights.At(name)}}); });
  }
  updaters.clear();
  EXPECT_TRUE(RunsAs(model, LoadCase("updatable", "new")));
}

TEST(ConcurrentUpdatesTest, AStatefulModelLosesNoRunAndIsReadBetweenRuns) {
  constexpr const char* kFixture = "absent_and_stateful";
  const StateDict weights(kFixture, "old");
  const Case call = LoadCase(kFixture);
  const Model model(FixturePath(kFixture), {.num_threads = 1, .weights = weights.All()});
  // The buffer starts as 0, 1, 2, ..., and each run adds 1 to all of it.
  const auto count_runs = [&] {
    const Tensor total = ReadWeight(model, "total");
    EXPECT_EQ(total.at<float>({15}), total.at<float>({0}) + 15);
    return static_cast<int>(total.at<float>({0}));
  };
  std::atomic<int> runs{0};
  {
    const Repeaters callers(4, [&] {
      model.Run(call.inputs);
      ++runs;
    });
    for (int swap = 0; swap < 50 || runs < 1000; ++swap) {
      UpdateWeights(model, weights.StartingWith("linear."));
      count_runs();
    }
  }
  EXPECT_EQ(count_runs(), runs);
}

TEST(ConcurrentUpdatesTest, ACustomOpMayUpdateItsModelWhileAnotherThreadDoes) {
  std::optional<Model> model;
  std::vector<WeightValue> values;
  Ops ops;
  ops.Def("detect::nms", [&](Context&, TensorView, TensorView, double, double) -> Tensor {
    UpdateWeights(*model, {{values[0].name, ReadWeight(*model, values[0].name)}});
    throw std::runtime_error("updated");
  });
  model.emplace(FixturePath("nms_detector"),
                LoadOptions{.num_threads = 1, .ops = ops.get(), .max_instances = 1});
  const std::string name = ListWeights(*model).at(0).name;
  const Tensor value = ReadWeight(*model, name);
  values = {{name, value}};

  const Case call = LoadCase("nms_detector");
  const Repeaters updater(1, [&] { UpdateWeights(*model, values); });
  for (int i = 0; i < 10; ++i) {
    EXPECT_TRUE(Mentions(ErrorOf([&] { model->Run(call.inputs); }), {"updated"}));
  }
}

TEST(ConcurrentModelsTest, LoadsRunsUpdatesAndClosesOfDifferentModelsOverlap) {
  std::vector<std::jthread> threads;
  for (const char* fixture : {"mlp", "updatable", "updatable", "weights_appended", "weights_blob",
                              "weights_folded", "stateful"}) {
    threads.emplace_back([fixture] {
      const Case call = LoadCase(fixture);
      for (int i = 0; i < 10; ++i) {
        std::optional<Model> model(std::in_place, FixturePath(fixture),
                                   LoadOptions{.num_threads = 1});
        const std::string name = ListWeights(*model).at(0).name;
        UpdateWeights(*model, {{name, ReadWeight(*model, name)}});
        const std::vector<Tensor> outputs = model->Run(call.inputs);
        model.reset();
        EXPECT_TRUE(MatchesEager(outputs, call.outputs)) << fixture;
      }
    });
  }
}

}  // namespace
}  // namespace aoti::testing
