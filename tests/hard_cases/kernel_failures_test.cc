// A kernel that fails ends its own run, and nothing else.

#include <aoti/model.h>
#include <gtest/gtest.h>

#include <atomic>
#include <cstdint>
#include <new>
#include <stop_token>
#include <string>
#include <thread>
#include <utility>

#include "tests/heap/heap.h"
#include "tests/support/errors.h"
#include "tests/support/fixtures.h"

namespace aoti::testing {
namespace {

std::string RunError(const Model& model, const Case& call) {
  return ErrorOf([&] { model.Run(call.inputs); });
}

class KernelFailureTest : public ::testing::TestWithParam<int32_t> {
 protected:
  static Model Load(const char* name) {
    return Model(FixturePath(name), {.num_threads = GetParam()});
  }
};

TEST_P(KernelFailureTest, BadIndicesLeakNothing) {
  const Model model = Load("gathered_sum");
  const Case call = LoadCase("gathered_sum");
  const auto fail_at_each_end = [&] {
    for (const int64_t position : {int64_t{0}, call.inputs[1].numel() - 1}) {
      int64_t& index = call.inputs[1].mutable_data<int64_t>()[position];
      const int64_t valid = std::exchange(index, 10);
      EXPECT_TRUE(Mentions(RunError(model, call), {"index out of bounds"}));
      index = valid;
    }
  };
  fail_at_each_end();
  const int64_t blocks = LiveHeapBlocks();
  for (int i = 0; i < 50; ++i) fail_at_each_end();
  EXPECT_EQ(LiveHeapBlocks(), blocks);
  EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs));
}

constinit std::atomic<int> allocations_before_failure{0};

TEST_P(KernelFailureTest, RunningOutOfMemoryInARegionIsAnError) {
  const Model model = Load("gathered_sum");
  const Case call = LoadCase("gathered_sum");
  ASSERT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs));
  int failures_in_kernel = 0;
  for (int allowed = 0; allocations_before_failure <= 0; ++allowed) {
    allocations_before_failure = allowed;
    const std::string error = ErrorOf([&] {
      const HeapWatcher watcher([](void*) { return allocations_before_failure-- != 0; });
      try {
        model.Run(call.inputs);
      } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): not from the model.
      }
    });
    if (Mentions(error, {"a generated kernel", "memory"})) ++failures_in_kernel;
  }
  allocations_before_failure = 0;
  EXPECT_GT(failures_in_kernel, 0);
  EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs));
}

TEST_P(KernelFailureTest, FloorDivisionByZeroFailsThatRunAlone) {
  const Model divider = Load("integer_division");
  const Model other = Load("embedding");
  const Case valid = LoadCase("integer_division");
  const Case lookup = LoadCase("embedding");
  const Case by_zero = LoadCase("integer_division");
  by_zero.inputs[1].mutable_at<int64_t>({0}) = 0;

  const auto keep_running = [](const std::stop_token& stop, const Model* model, const Case* call) {
    do {
      EXPECT_TRUE(MatchesEager(model->Run(call->inputs), call->outputs));
    } while (!stop.stop_requested());
  };
  const std::jthread same_model(keep_running, &divider, &valid);
  const std::jthread other_model(keep_running, &other, &lookup);
  for (int i = 0; i < 20; ++i) {
    EXPECT_TRUE(Mentions(RunError(divider, by_zero), {"ZeroDivisionError"}));
  }
}

INSTANTIATE_TEST_SUITE_P(Threads, KernelFailureTest, ::testing::Values(1, 3));

TEST(OperatorFailureTest, FailsTheRunEvenIfTheModelIgnoresIt) {
  for (const char* version : {"2.6.0", "2.16.0"}) {
    const Model model(FixturePath("scattered", "model.pt2", version));
    for (const auto& [input, op] : {std::pair(1, "scatter_reduce"), std::pair(2, "index_put")}) {
      const Case bad = LoadCase("scattered", "default", version);
      bad.inputs[input].mutable_at<int64_t>({3}) = 99;
      EXPECT_TRUE(Mentions(RunError(model, bad), {op, "index ", "out of "})) << version;
    }
    const Case call = LoadCase("scattered", "default", version);
    EXPECT_TRUE(MatchesEager(model.Run(call.inputs), call.outputs)) << version;
  }
}

}  // namespace
}  // namespace aoti::testing
