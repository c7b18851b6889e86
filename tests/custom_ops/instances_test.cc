// Overlapping runs of one model. Its custom op shows which runs are inside it at once.
#include <sys/resource.h>

#include <atomic>
#include <barrier>
#include <csignal>
#include <latch>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "tests/custom_ops/matrix_ops.h"
#include "tests/custom_ops/support.h"
#include "tests/support/errors.h"

namespace aoti::testing {
namespace {

// A model that calls `visit` once in the middle of each run.
template <typename Visit>
Model LoadVisiting(size_t max_instances, Visit visit) {
  const Ops ops = ScaleAs([visit](Context& context, TensorView x, double factor) {
    if (factor == 2) visit();
    return Scale(context, x, factor);
  });
  return Model(FixturePath("op_scale"), {.ops = ops.get(), .max_instances = max_instances});
}

template <typename Body>
void OnThreads(int count, const Body& body) {
  std::vector<std::jthread> threads(count);
  for (std::jthread& thread : threads) thread = std::jthread(body);
}

// An instance needs a file for its code. A limit on descriptors would upset the sanitizers too.
class NoNewFiles {
 public:
  NoNewFiles() {
    getrlimit(RLIMIT_FSIZE, &previous_);
    const rlimit none{0, previous_.rlim_max};
    setrlimit(RLIMIT_FSIZE, &none);
  }
  NoNewFiles(const NoNewFiles&) = delete;
  NoNewFiles& operator=(const NoNewFiles&) = delete;
  ~NoNewFiles() {
    setrlimit(RLIMIT_FSIZE, &previous_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  rlimit previous_{};
  sighandler_t handler_ = std::signal(SIGXFSZ, SIG_IGN);
};

class InstancesTest : public ::testing::Test {
 protected:
  ::testing::AssertionResult RunsRight(const Model& model) const {
    return MatchesEager(model.Run(call_.inputs), call_.outputs);
  }
  std::string RunError(const Model& model) const {
    return ErrorOf([&] { EXPECT_TRUE(RunsRight(model)); });
  }

 private:
  Case call_ = LoadCase("op_scale");
};

TEST_F(InstancesTest, RunsOverlapUpToTheLimit) {
  for (const auto& [option, callers] : {std::pair{0, 2}, std::pair{5, 5}}) {
    std::barrier all_inside(callers);
    const Model model = LoadVisiting(option, [&] { all_inside.arrive_and_wait(); });
    OnThreads(callers, [&] {
      for (int i = 0; i < 20; ++i) EXPECT_TRUE(RunsRight(model));
    });
  }
}

TEST_F(InstancesTest, FurtherCallersWaitAndFailedRunsStrandNone) {
  for (const int limit : {1, 3}) {
    std::atomic<int> inside{0};
    std::atomic<int> visits{0};
    const Model model = LoadVisiting(limit, [&] {
      EXPECT_LE(++inside, limit);
      std::this_thread::yield();
      --inside;
      if (++visits % 3 == 0) throw std::runtime_error("every third");
    });
    std::atomic<int> failures{0};
    OnThreads(8, [&] {
      for (int i = 0; i < 150; ++i) failures += Mentions(RunError(model), {"every third"}) ? 1 : 0;
    });
    EXPECT_EQ(failures, 8 * 150 / 3);
  }
}

TEST_F(InstancesTest, ACallerWaitsWhenNoInstanceCanBeMade) {
  std::atomic<int> inside{0};
  const Model model = LoadVisiting(4, [&] {
    EXPECT_EQ(++inside, 1);
    std::this_thread::yield();
    --inside;
  });
  const NoNewFiles guard;
  OnThreads(4, [&] {
    for (int i = 0; i < 100; ++i) EXPECT_TRUE(RunsRight(model));
  });
}

TEST_F(InstancesTest, AnOpMayRunItsOwnModelWhileInstancesLast) {
  int depth = 0;
  std::vector<std::string> errors;
  std::optional<Model> model;
  model = LoadVisiting(3, [&] {
    ++depth;
    errors.push_back(RunError(*model));
  });
  EXPECT_TRUE(RunsRight(*model));
  EXPECT_EQ(depth, 3);
  ASSERT_EQ(errors.size(), 3U);
  EXPECT_TRUE(Mentions(errors[0], {"runs the model that called it", "max_instances"}));
  EXPECT_EQ(errors[1] + errors[2], "");
}

TEST_F(InstancesTest, ACallbackFailsWhenNoInstanceCanBeMade) {
  std::string error;
  std::optional<Model> model;
  model = LoadVisiting(3, [&] { error = RunError(*model); });
  const NoNewFiles guard;
  EXPECT_TRUE(RunsRight(*model));
  EXPECT_TRUE(Mentions(error, {"can come free"}));
}

TEST_F(InstancesTest, OfTwoCallbacksThatWaitForEachOtherOneFails) {
  std::latch both_inside(2);
  std::atomic<int> failures{0};
  std::optional<Model> model;
  model = LoadVisiting(2, [&] {
    thread_local bool called_back = false;
    if (std::exchange(called_back, true)) return;
    both_inside.arrive_and_wait();
    if (!RunError(*model).empty()) ++failures;
  });
  OnThreads(2, [&] { EXPECT_TRUE(RunsRight(*model)); });
  EXPECT_EQ(failures, 1);
}

TEST(InstancesLimitTest, AnAbsurdLimitIsRefused) {
  EXPECT_TRUE(Mentions(ErrorOf([] { LoadVisiting(1 << 20, [] {}); }), {"max_instances", "4096"}));
}

}  // namespace
}  // namespace aoti::testing
