// Many threads on one model. tests/custom_ops/instances_test.cc controls how their runs overlap.
#include <aoti/model.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <latch>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "tests/support/fixtures.h"

namespace aoti::testing {
namespace {

constexpr int kThreads = 4;

// Starts them together.
template <typename Body>
void OnThreads(const Body& body) {
  std::latch ready(kThreads);
  std::vector<std::jthread> threads(kThreads);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      ready.arrive_and_wait();
      body();
    });
  }
}

// The first element of one output of each of `runs` runs on each thread, sorted.
template <typename T>
std::vector<T> Collect(const Model& model, const Case& call, size_t output, int runs,
                       bool concurrently) {
  std::mutex mutex;
  std::vector<T> values;
  const auto collect = [&] {
    for (int i = 0; i < runs; ++i) {
      const std::vector<Tensor> outputs = model.Run(call.inputs, {.num_threads = 1});
      const std::scoped_lock lock(mutex);
      values.push_back(*outputs[output].data<T>());
    }
  };
  if (concurrently) OnThreads(collect);
  for (int i = 0; !concurrently && i < kThreads; ++i) collect();
  std::ranges::sort(values);
  return values;
}

class SharedModelTest : public ::testing::TestWithParam<std::string> {};

TEST_P(SharedModelTest, EveryThreadGetsEagersAnswers) {
  const Model model(FixturePath(GetParam()), {.max_instances = 3});
  const Case call = LoadCase(GetParam());
  const int runs = GetParam() == "llama" || GetParam() == "resnet18" ? 2 : 500;
  OnThreads([&] {
    for (int i = 0; i < runs; ++i) ASSERT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs));
  });
}

INSTANTIATE_TEST_SUITE_P(Fixtures, SharedModelTest,
                         ::testing::Values("mlp", "llama", "resnet18", "weights_appended",
                                           "weights_folded"),
                         [](const auto& fixture) { return fixture.param; });

TEST(SharedStateTest, RunsThatWriteToABufferTakeTurns) {
  const Case call = LoadCase("stateful");
  const Model alone(FixturePath("stateful"));
  const Model shared(FixturePath("stateful"), {.max_instances = kThreads});
  EXPECT_EQ(Collect<float>(shared, call, 0, 200, true), Collect<float>(alone, call, 0, 200, false));
}

TEST(SharedStateTest, RunsDoNotRepeatRandomNumbers) {
  const Model model(FixturePath("random_fallbacks"), {.seed = 7, .max_instances = kThreads});
  const std::vector<double> drawn =
      Collect<double>(model, LoadCase("random_fallbacks"), 2, 500, true);
  EXPECT_EQ(std::ranges::adjacent_find(drawn), drawn.end());
}

TEST(SharedStateTest, OtherRunsDoNotDisturbASeededOne) {
  const Model model(FixturePath("random_fallbacks"), {.max_instances = kThreads});
  const Case call = LoadCase("random_fallbacks");
  OnThreads([&] {
    for (int i = 0; i < 200; ++i) {
      model.Run(call.inputs);
      ASSERT_TRUE(MatchesEager(model.Run(call.inputs, {.seed = 7}), call.outputs));
    }
  });
}

TEST(SharedStateTest, LaterRunsContinueASeededRunsStreamOnAnyThread) {
  const Case call = LoadCase("random_fallbacks");
  const Model seeded_at_load(FixturePath("random_fallbacks"), {.seed = 7});
  seeded_at_load.Run(call.inputs);
  const Model model(FixturePath("random_fallbacks"));
  std::jthread([&] { model.Run(call.inputs, {.seed = 7}); }).join();
  EXPECT_TRUE(MatchesEager(model.Run(call.inputs), seeded_at_load.Run(call.inputs), 0));
}

}  // namespace
}  // namespace aoti::testing
