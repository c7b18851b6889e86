#include "aoti_shim/threads/team_placement.h"

#include <gtest/gtest.h>

#include <thread>

namespace aoti::shim {
namespace {

cpu_set_t Affinity() {
  cpu_set_t cpus{};
  EXPECT_EQ(sched_getaffinity(0, sizeof(cpus), &cpus), 0);
  return cpus;
}

void SetAffinity(const cpu_set_t& cpus) { ASSERT_EQ(sched_setaffinity(0, sizeof(cpus), &cpus), 0); }

int PinHere() {
  const int cpu = sched_getcpu();
  cpu_set_t only{};
  CPU_SET(cpu, &only);
  SetAffinity(only);
  return cpu;
}

TEST(TeamPlacementTest, AWorkerLeavesATeammatesCpuAndKeepsItsAffinity) {
  const cpu_set_t all = Affinity();
  if (CPU_COUNT(&all) < 2) GTEST_SKIP() << "needs two CPUs";
  const std::jthread worker([&] {
    const int taken = PinHere();
    TeamPlacement placement;
    SetAffinity(all);
    EXPECT_NE(placement.Join(), taken);
    const cpu_set_t after = Affinity();
    EXPECT_TRUE(CPU_EQUAL(&after, &all));
  });
}

TEST(TeamPlacementTest, APinnedWorkerStays) {
  const std::jthread worker([] {
    const int taken = PinHere();
    EXPECT_EQ(TeamPlacement().Join(), taken);
    const cpu_set_t after = Affinity();
    EXPECT_EQ(CPU_COUNT(&after), 1);
  });
}

}  // namespace
}  // namespace aoti::shim
