#include "aoti_shim/tuning/tuner.h"

#include <gtest/gtest.h>

#include <functional>
#include <stdexcept>
#include <vector>

#include "aoti_shim/threads/parallel.h"
#include "aoti_shim/tuning/fake_op.h"

namespace aoti::shim::tuning {
namespace {

constexpr double kAmple = 1e9;

double fake_time = 0;
int runs = 0;  // Those that have ended. Even ones warm up, unless one has failed.

TuningResult TuneFake(const std::function<void()>& model, double budget = 0) {
  fake_time = 0;
  runs = 0;
  const auto run_model = [&](Chooser& chooser) {
    const Chooser::Scope scope(&chooser);
    model();
    ++runs;
  };
  return Tune(run_model, budget, [] { return fake_time; });
}

// A call whose candidates take these times. One with a negative time throws.
void Call(int64_t size, const std::vector<double>& times) {
  CallFakeOp("op", {size}, times.size(), [&](size_t index) {
    if (times[index] < 0) throw std::runtime_error("out of tiles");
    fake_time += times[index];
  });
}

const Samples& SamplesOf(const TuningResult& result, size_t site, size_t candidate) {
  return result.sites.at(site).contest.entrants().at(candidate).samples;
}

size_t WinnerOf(const TuningResult& result, size_t site = 0) {
  return result.sites.at(site).contest.Winner();
}

TEST(TunerTest, FindsEachSitesWinnerAndTheGain) {
  const ThreadCountScope threads(3);
  const TuningResult result = TuneFake([] {
    Call(9, {10, 12, 7});
    fake_time += 100;
    Call(2, {4, 5});
    Call(9, {10, 12, 7});
  });
  ASSERT_EQ(result.sites.size(), 2U);
  const TunedSite& first = result.sites[0];
  EXPECT_EQ(first.id.op, "op");
  EXPECT_EQ(first.id.key, std::vector<int64_t>{9});
  EXPECT_EQ(first.id.threads, 3);
  EXPECT_EQ(first.label, "size 9");
  EXPECT_EQ(first.calls, 2);
  EXPECT_EQ(first.contest.entrants()[2].name, "c");
  EXPECT_EQ(first.contest.entrants()[2].description, "the third");
  EXPECT_EQ(SamplesOf(result, 0, 1).Median(), 12);
  EXPECT_EQ(WinnerOf(result, 0), 2U);
  EXPECT_EQ(WinnerOf(result, 1), 0U);
  EXPECT_EQ(result.default_seconds, 124);
  EXPECT_EQ(result.tuned_seconds, 118);
}

TEST(TunerTest, KeepsTheDefaultAgainstAWinWithinNoise) {
  EXPECT_EQ(WinnerOf(TuneFake([] { Call(1, {100, 98}); })), 0U);
  EXPECT_EQ(WinnerOf(TuneFake([] { Call(1, {100, 96}); })), 1U);
  const auto scattered = [] { Call(1, {80.0 + 20 * (runs / 4 % 3), 90}); };
  EXPECT_EQ(WinnerOf(TuneFake(scattered)), 0U);
  EXPECT_EQ(WinnerOf(TuneFake(scattered, kAmple)), 1U) << "more samples settle it";
}

TEST(TunerTest, SeesASmallWinThroughALargeDrift) {
  const auto drifting = [] {
    const double slowdown = 1 + 0.25 * runs;
    Call(1, {100 * slowdown, 90 * slowdown});
  };
  EXPECT_EQ(WinnerOf(TuneFake(drifting, 1e6)), 1U);
}

TEST(TunerTest, DoesNotCountTheRunAfterAChangeOfCandidate) {
  size_t previous = SIZE_MAX;
  const TuningResult result = TuneFake([&] {
    CallFakeOp("op", {1}, 2, [&](size_t index) {
      fake_time += index == 0 ? 10 : previous == index ? 5 : 1000;
      previous = index;
    });
  });
  EXPECT_EQ(SamplesOf(result, 0, 1).Median(), 5);
}

TEST(TunerTest, OutvotesAnInterruption) {
  for (int interrupted = 0; interrupted < 12; ++interrupted) {
    const TuningResult result = TuneFake([&] {
      const double delay = runs == interrupted ? 1000 : 0;
      Call(1, {10 + delay, 8 + delay});
      Call(2, {8 + delay, 10 + delay});
    });
    EXPECT_EQ(WinnerOf(result, 0), 1U) << interrupted;
    EXPECT_EQ(WinnerOf(result, 1), 0U) << interrupted;
  }
}

TEST(TunerTest, SpendsItsBudgetWithinTheLimitsOnSamples) {
  const auto model = [] { Call(1, {1, 1}); };
  EXPECT_EQ(SamplesOf(TuneFake(model, 0), 0, 1).size(), kFewestSamples);
  EXPECT_EQ(SamplesOf(TuneFake(model, 40), 0, 1).size(), 10U);
  EXPECT_EQ(fake_time, 40);
  EXPECT_EQ(SamplesOf(TuneFake(model, kAmple), 0, 1).size(), kMostSamples);
}

TEST(TunerTest, StopsTimingACandidateThatIsFarSlower) {
  const TuningResult result = TuneFake([] { Call(1, {10, 50, 9}); }, kAmple);
  EXPECT_EQ(SamplesOf(result, 0, 1).size(), 2U);
  EXPECT_EQ(SamplesOf(result, 0, 1).Median(), 50);
  EXPECT_EQ(WinnerOf(result), 2U);

  TuneFake([] { Call(1, {10, 50}); }, kAmple);
  EXPECT_EQ(runs, 12) << "nothing was left to decide";
}

TEST(TunerTest, DisqualifiesACandidateThatThrows) {
  const TuningResult result = TuneFake([] {
    Call(1, {10, 8, 9});
    Call(2, {10, -1, 9});
    Call(3, {10, runs < 8 ? 1.0 : -1.0});
  });
  EXPECT_EQ(result.sites[1].contest.entrants()[1].error, "out of tiles");
  EXPECT_EQ(WinnerOf(result, 0), 1U);
  EXPECT_EQ(WinnerOf(result, 1), 2U);
  EXPECT_EQ(WinnerOf(result, 2), 0U);
  EXPECT_EQ(result.tuned_seconds, 27);
}

TEST(TunerTest, PassesOnOtherErrors) {
  EXPECT_THROW(TuneFake([] { Call(1, {-1, 1}); }), std::runtime_error);
  const auto fails_later = [] {
    Call(1, {1, -1});
    if (runs == 4) throw std::logic_error("the model's own");
  };
  EXPECT_THROW(TuneFake(fails_later), std::logic_error);
}

TEST(TunerTest, EndsAtOnceWithNothingToChoose) {
  const TuningResult result = TuneFake([] { fake_time += 5; }, kAmple);
  EXPECT_TRUE(result.sites.empty());
  EXPECT_EQ(result.default_seconds, 5);
  EXPECT_EQ(runs, 2);
}

TEST(TunerTest, LeavesOutSitesThatNeverRecur) {
  const TuningResult result = TuneFake([] {
    Call(100 + runs, {2, 1});
    Call(1, {2, 1});
  });
  ASSERT_EQ(result.sites.size(), 1U);
  EXPECT_EQ(WinnerOf(result), 1U);
}

}  // namespace
}  // namespace aoti::shim::tuning
