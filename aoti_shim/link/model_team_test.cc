#include "aoti_shim/link/model_team.h"

#include <gtest/gtest.h>
#include <omp.h>

#include <atomic>
#include <cstdint>
#include <stdexcept>

#include "aoti_shim/core/pending_error.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::shim {
namespace {

constexpr int kThreads = 4;
constexpr int kRounds = 50;

struct Rounds {
  int failing_thread = -1;
  std::atomic<int> steps{0};
  std::atomic<bool> out_of_step{false};
};

void StepTogether(void* data) {
  auto& rounds = *static_cast<Rounds*>(data);
  for (int round = 1; round <= kRounds; ++round) {
    if (round == 3 && omp_get_thread_num() == rounds.failing_thread) {
      SetPendingError(Error(ErrorCode::kModelFailed, "bad index"));
      AbandonModelCode();
    }
    ++rounds.steps;
    ModelTeamBarrier();
    if (rounds.steps < round * kThreads) rounds.out_of_step = true;
  }
}

TEST(ModelTeamTest, BarriersKeepThreadsInStep) {
  Rounds rounds;
  RunModelTeam(StepTogether, &rounds, kThreads, 0);
  EXPECT_EQ(rounds.steps, kRounds * kThreads);
  EXPECT_FALSE(rounds.out_of_step);
}

TEST(ModelTeamTest, AFailureOnAnyThreadReachesTheCaller) {
  for (int thread = 0; thread < kThreads; ++thread) {
    Rounds rounds{thread};
    EXPECT_THROW(RunModelTeam(StepTogether, &rounds, kThreads, 0), Error);
    EXPECT_LT(rounds.steps, 3 * kThreads);
    EXPECT_STREQ(TakePendingError().value().what(), "bad index");
  }
}

TEST(ModelTeamTest, ATeamOfOnePassesBarriersAndCanFail) {
  Rounds rounds;
  RunModelTeam(StepTogether, &rounds, 1, 0);
  EXPECT_EQ(rounds.steps, kRounds);
  Rounds failing{0};
  EXPECT_THROW(RunModelTeam(StepTogether, &failing, 1, 0), Error);
  EXPECT_STREQ(TakePendingError().value().what(), "bad index");
}

class FixedSizer final : public TeamSizer {
 public:
  explicit FixedSizer(TeamSize size) : size_(size) {}
  TeamSize SizeTeam(uintptr_t, unsigned, unsigned) const override { return size_; }
  bool Owns(uintptr_t) const override { return false; }

 private:
  TeamSize size_;
};

void CountMember(void* count) { ++*static_cast<std::atomic<int>*>(count); }

TEST(ModelTeamTest, ASizerDecidesTheTeam) {
  const ThreadCountScope threads(kThreads);
  const FixedSizer sizer({.threads = 2});
  const ModelTeamScope scope(&sizer);
  for (const unsigned named : {0, 3}) {
    std::atomic<int> members{0};
    RunModelTeam(CountMember, &members, named, 0);
    EXPECT_EQ(members, 2);
  }
}

TEST(ModelTeamTest, ARegionDoesNotStartOnFewerThreadsThanItNeeds) {
  const FixedSizer sizer({.threads = 2, .needed = 3});
  const ModelTeamScope scope(&sizer);
  std::atomic<int> members{0};
  EXPECT_THROW(RunModelTeam(CountMember, &members, 0, 0), Error);
  EXPECT_EQ(members, 0);
  EXPECT_EQ(TakePendingError().value().code(), ErrorCode::kUnsupported);
}

TEST(ModelTeamTest, AnExceptionReleasesThoseAtABarrier) {
  const auto region = [](void*) {
    if (omp_get_thread_num() == kThreads - 1) throw std::runtime_error("thrown");
    ModelTeamBarrier();
  };
  EXPECT_THROW(RunModelTeam(region, nullptr, kThreads, 0), Error);
  EXPECT_STREQ(TakePendingError().value().what(), "a generated kernel: thrown");
}

TEST(ModelTeamTest, AFailureInANestedRegionEndsTheOuterOne) {
  const auto outer = [](void*) {
    Rounds failing{0};
    if (omp_get_thread_num() == 1) RunModelTeam(StepTogether, &failing, 1, 0);
    ModelTeamBarrier();
  };
  EXPECT_THROW(RunModelTeam(outer, nullptr, kThreads, 0), Error);
  EXPECT_STREQ(TakePendingError().value().what(), "bad index");
}

}  // namespace
}  // namespace aoti::shim
