// A server loads and warms a model, and then forks its workers.

#include <aoti/model.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <functional>
#include <stop_token>
#include <thread>

#include "tests/support/every_case.h"
#include "tests/support/fixtures.h"

namespace aoti::testing {
namespace {

// A child that hangs is ended, and so fails.
bool HoldsInChild(const std::function<bool()>& test) {
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(test() ? 0 : 1);
  }
  int status = -1;
  return waitpid(child, &status, 0) == child && status == 0;
}

TEST(ForkTest, ParentChildAndGrandchildAllRun) {
  for (const char* name : {"big_sum", "frozen_layers"}) {
    const Model model(FixturePath(name), {.num_threads = 2});
    const auto runs = [&]() -> bool { return RunsAsEager(model, name); };
    ASSERT_TRUE(runs());
    EXPECT_TRUE(HoldsInChild([&] { return runs() && HoldsInChild(runs) && runs(); })) << name;
    EXPECT_TRUE(runs());
  }
}

TEST(ForkTest, ARunOfAnotherThreadDoesNotBlockTheChild) {
  const Model model(FixturePath("big_sum"), {.num_threads = 2, .max_instances = 1});
  const Case call = LoadCase("big_sum");
  const auto runs = [&]() -> bool { return MatchesEager(model.Run(call.inputs), call.outputs); };
  ASSERT_TRUE(runs());
  const std::jthread busy([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) EXPECT_TRUE(runs());
  });
  for (int i = 0; i < 10; ++i) EXPECT_TRUE(HoldsInChild(runs));
}

}  // namespace
}  // namespace aoti::testing
