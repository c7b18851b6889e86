// Deadlines and cancelling. Nothing here depends on how long anything takes.
#include <aoti/cancel.h>
#include <aoti/counters.h>
#include <aoti/model.h>
#include <aoti/session.h>
#include <gtest/gtest.h>

#include <atomic>
#include <chrono>
#include <functional>
#include <future>
#include <latch>
#include <thread>

#include "tests/support/errors.h"
#include "tests/support/every_case.h"
#include "tests/support/fixtures.h"

namespace aoti::testing {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""h;

// Calls `at_point` with the number of each point where the run may stop, from 0.
class Watch {
 public:
  explicit Watch(std::function<bool(int)> at_point) : at_point_(std::move(at_point)) {}

  RunOptions In(RunOptions options = {}) {
    options.should_stop = [](void* state) -> int32_t {
      auto& self = *static_cast<Watch*>(state);
      return self.at_point_(self.points_++) ? 1 : 0;
    };
    options.should_stop_state = this;
    return options;
  }
  int points() const { return points_; }

 private:
  std::function<bool(int)> at_point_;
  int points_ = 0;
};

std::optional<ErrorCode> CodeOf(const Model& model, const Case& call, const RunOptions& options) {
  try {
    model.Run(call.inputs, options);
  } catch (const Error& error) {
    return error.code();
  }
  return std::nullopt;
}

class EveryPointTest : public ::testing::TestWithParam<std::string> {};

INSTANTIATE_TEST_SUITE_P(Models, EveryPointTest,
                         ::testing::Values("bert", "frozen_layers", "quantized_layers", "op_aten",
                                           "control_flow", "big_sum"),
                         [](const auto& info) { return info.param; });

TEST_P(EveryPointTest, StopsThereAndLeavesTheModelUsable) {
  const Case call = LoadCase(GetParam());
  // A new model for some, as a first run packs weights.
  std::optional<Model> model;
  for (int point = 0;; point += 1 + point / 16) {
    if (point % 4 == 0) model.emplace(FixturePath(GetParam()), LoadOptions{.num_threads = 2});
    Watch watch([&](int now) { return now == point; });
    const std::optional<ErrorCode> code = CodeOf(*model, call, watch.In());
    ASSERT_TRUE(RunsAsEager(*model, GetParam())) << "after point " << point;
    if (watch.points() <= point) {
      EXPECT_EQ(code, std::nullopt);
      EXPECT_GT(watch.points(), 1);
      break;
    }
    ASSERT_EQ(code, ErrorCode::kCancelled) << "at point " << point;
    ASSERT_EQ(watch.points(), point + 1);
  }
}

class StoppingTest : public ::testing::Test {
 protected:
  const Model model_{FixturePath("mlp"), {.max_instances = 1}};
  const Case call_ = LoadCase("mlp");
};

TEST_F(StoppingTest, ATimeoutEndsARunThatHasBegun) {
  Watch slow([](int point) {
    if (point == 1) std::this_thread::sleep_for(30ms);
    return false;
  });
  EXPECT_EQ(CodeOf(model_, call_, slow.In({.timeout = 20ms})), ErrorCode::kTimeout);
  EXPECT_TRUE(Mentions(ErrorOf([&] { model_.Run(call_.inputs, {.timeout = -1ms}); }), {"timeout"}));
  for (const std::chrono::nanoseconds timeout :
       {std::chrono::nanoseconds(1h), std::chrono::nanoseconds::max()}) {
    EXPECT_TRUE(MatchesEager(model_.Run(call_.inputs, {.timeout = timeout}), call_.outputs));
  }
  const Counters counters = ModelCounters(model_);
  EXPECT_EQ(counters.runs, 4);
  EXPECT_EQ(counters.failed_runs, 2);
  EXPECT_EQ(counters.runs_in_flight, 0);
}

TEST_F(StoppingTest, AnotherThreadCancelsThisRunAndLaterOnes) {
  const Cancellation cancellation;
  const RunOptions options{.cancellation = cancellation.get()};
  EXPECT_TRUE(MatchesEager(model_.Run(call_.inputs, options), call_.outputs));
  Watch watch([&](int point) {
    if (point == 1) std::thread([&] { cancellation.Cancel(); }).join();
    return false;
  });
  EXPECT_FALSE(cancellation.is_cancelled());
  EXPECT_EQ(CodeOf(model_, call_, watch.In(options)), ErrorCode::kCancelled);
  EXPECT_TRUE(cancellation.is_cancelled());
  EXPECT_EQ(CodeOf(model_, call_, options), ErrorCode::kCancelled);
  EXPECT_TRUE(RunsAsEager(model_, "mlp"));
}

// Gives up in both ways while another run is held in its middle, and then lets that end.
void ExpectWaitsToEnd(const Model& model, const Case& call, AotiSession* session) {
  std::latch begun(1);
  std::latch may_end(1);
  Watch holder([&](int point) {
    if (point == 0) {
      begun.count_down();
      may_end.wait();
    }
    return false;
  });
  auto held = std::async(std::launch::async,
                         [&] { return model.Run(call.inputs, holder.In({.session = session})); });
  begun.wait();
  EXPECT_EQ(CodeOf(model, call, {.session = session, .timeout = 10ms}), ErrorCode::kTimeout);
  const Cancellation cancellation;
  auto waiter = std::async(std::launch::async, [&] {
    return CodeOf(model, call, {.session = session, .cancellation = cancellation.get()});
  });
  while (ModelCounters(model).runs_waiting == 0) std::this_thread::yield();
  cancellation.Cancel();
  EXPECT_EQ(waiter.get(), ErrorCode::kCancelled);
  EXPECT_EQ(ModelCounters(model).runs_waiting, 0);
  may_end.count_down();
  EXPECT_TRUE(MatchesEager(held.get(), call.outputs));
}

TEST(ConcurrentStoppingTest, TheWaitForAnInstanceCounts) {
  const Model model(FixturePath("mlp"), {.max_instances = 1});
  ExpectWaitsToEnd(model, LoadCase("mlp"), nullptr);
  EXPECT_TRUE(RunsAsEager(model, "mlp"));
}

TEST(ConcurrentStoppingTest, TheWaitForATurnCountsAndLeavesTheStateWhole) {
  const Model model(FixturePath("stateful"), {.max_instances = 3});
  Session session(model);
  ExpectWaitsToEnd(model, LoadCase("stateful"), session.get());
  const Case second = LoadCase("stateful", "second");
  EXPECT_EQ(CodeOf(model, second, {.session = session.get(), .timeout = 0ms}), ErrorCode::kTimeout);
  EXPECT_TRUE(MatchesEager(session.Run(model, second.inputs), second.outputs));
}

TEST(ConcurrentStoppingTest, ThoseThatGiveUpNeverStrandTheOthers) {
  const Model model(FixturePath("mlp"), {.max_instances = 1});
  const Case call = LoadCase("mlp");
  std::vector<std::jthread> threads(6);
  for (int thread = 0; thread < std::ssize(threads); ++thread) {
    threads[thread] = std::jthread([&, thread] {
      for (int run = 0; run < 2000; ++run) {
        RunOptions options;
        if (thread % 2 == 0) options.timeout = std::chrono::microseconds(run % 20);
        const std::optional<ErrorCode> code = CodeOf(model, call, options);
        ASSERT_TRUE(!code || (options.timeout && code == ErrorCode::kTimeout));
      }
    });
  }
  threads.clear();
  EXPECT_EQ(ModelCounters(model).runs, 6 * 2000);
}

TEST(StoppedStateTest, ARunOutsideASessionIsUndone) {
  const Model model(FixturePath("stateful_encoder"));
  for (const char* name : {"default", "second", "third"}) {
    const Case call = LoadCase("stateful_encoder", name);
    Session counting(model);
    Watch all([](int /*point*/) { return false; });
    model.Run(call.inputs, all.In({.session = counting.get()}));
    for (const int stop : {1, all.points() / 2, all.points() - 1}) {
      Watch watch([&](int point) { return point == stop; });
      EXPECT_EQ(CodeOf(model, call, watch.In()), ErrorCode::kCancelled);
    }
    EXPECT_TRUE(RunsAsEager(model, "stateful_encoder", name));
  }
}

TEST(StoppedStateTest, ASessionThatStopsMidwayCallsForAReset) {
  const Model model(FixturePath("stateful_encoder"));
  const Case call = LoadCase("stateful_encoder");
  Session session(model);
  Watch watch([](int point) { return point == 2; });
  EXPECT_EQ(CodeOf(model, call, watch.In({.session = session.get()})), ErrorCode::kCancelled);
  EXPECT_TRUE(Mentions(ErrorOf([&] { session.Run(model, call.inputs); }), {"reset"}));
  session.Reset();
  EXPECT_TRUE(MatchesEager(session.Run(model, call.inputs), call.outputs));
}

}  // namespace
}  // namespace aoti::testing
