#include "base/ledger.h"

#include <gtest/gtest.h>

#include <stdexcept>
#include <thread>

namespace aoti::timing {
namespace {

class LedgerTest : public ::testing::Test {
 protected:
  Clock clock() {
    return {[](void* state) { return *static_cast<int64_t*>(state); }, &now};
  }
  void Spend(Phase phase, int64_t nanoseconds) {
    const Region region(phase);
    now += nanoseconds;
  }

  int64_t now = 1'000'000;
};

TEST_F(LedgerTest, NestingNeverCountsTwice) {
  const Ledger ledger(clock());
  Timed(Phase::kOperators, [&] {
    now += 1;
    Timed(Phase::kPack, [&] {
      now += 10;
      Spend(Phase::kPack, 100);
      Spend(Phase::kOperators, 1000);
    });
  });
  EXPECT_EQ(ledger.times()[Phase::kOperators], 1001);
  EXPECT_EQ(ledger.times()[Phase::kPack], 110);
  EXPECT_EQ(ledger.times().total(), 1111);
}

TEST_F(LedgerTest, GapsAreLeftOut) {
  const Ledger ledger(clock());
  now += 500;
  Spend(Phase::kRead, 3);
  now += 500;
  Timed(Phase::kLink, [&] {
    Spend(Phase::kUntimed, 500);
    now += 4;
  });
  now += 500;
  EXPECT_EQ(ledger.times().total(), 7);
}

TEST_F(LedgerTest, WorkGoesToTheInnermostLedger) {
  const Ledger outer(clock());
  EXPECT_FALSE(outer.is_nested());
  Timed(Phase::kOperators, [&] {
    const Ledger inner(clock());
    Spend(Phase::kPack, 5);
    EXPECT_EQ(inner.times()[Phase::kPack], 5);
    EXPECT_TRUE(inner.is_nested());
  });
  EXPECT_EQ(outer.times()[Phase::kPack], 0);
  EXPECT_EQ(outer.times()[Phase::kOperators], 5);
  EXPECT_FALSE(Ledger(clock()).is_nested()) << "it lies in a gap";
}

TEST_F(LedgerTest, ADisabledLedgerKeepsWorkFromAnOuterOne) {
  const Ledger outer(clock());
  Timed(Phase::kOperators, [&] {
    const Ledger disabled(clock(), /*enabled=*/false);
    Spend(Phase::kPack, 5);
    EXPECT_EQ(disabled.times().total(), 0);
    EXPECT_TRUE(Ledger(clock()).is_nested());
  });
  EXPECT_EQ(outer.times()[Phase::kPack], 0);
  EXPECT_EQ(outer.times().total(), 5);
}

TEST_F(LedgerTest, AnExceptionClosesItsRegions) {
  const Ledger ledger(clock());
  const auto fail = [&] {
    const Region region(Phase::kVerify);
    now += 2;
    throw std::runtime_error("failed");
  };
  EXPECT_THROW(Timed(Phase::kRead, fail), std::runtime_error);
  now += 500;
  Spend(Phase::kLink, 1);
  EXPECT_EQ(ledger.times().total(), 3);
}

TEST_F(LedgerTest, OtherThreadsAndLaterWorkAreNotCounted) {
  {
    const Ledger ledger(clock());
    std::thread([&] { Spend(Phase::kPack, 5); }).join();
    EXPECT_EQ(ledger.times().total(), 0);
  }
  EXPECT_EQ(Ledger::Current(), nullptr);
}

TEST_F(LedgerTest, AClockThatGoesBackAddsNothing) {
  const Ledger ledger(clock());
  Spend(Phase::kRead, -5);
  EXPECT_EQ(ledger.times().total(), 0);
}

}  // namespace
}  // namespace aoti::timing
