#include "aoti_shim/threads/team_placement.h"

#include <chrono>

namespace aoti::shim {
namespace {

// With more threads than CPUs, workers sleep between regions and may meet a teammate
// on each waking. That costs less than a move. Spinning ones lose a time slice, which
// is longer than this.
constexpr std::chrono::milliseconds kTimeBetweenMoves{1};

bool MayMoveAgain() {
  thread_local std::chrono::steady_clock::time_point earliest;
  const auto now = std::chrono::steady_clock::now();
  if (now < earliest) return false;
  earliest = now + kTimeBetweenMoves;
  return true;
}

}  // namespace

TeamPlacement::TeamPlacement() noexcept { Claim(sched_getcpu()); }

int TeamPlacement::Join() noexcept {
  const int cpu = sched_getcpu();
  return Claim(cpu) || !MayMoveAgain() ? cpu : MoveFrom(cpu);
}

bool TeamPlacement::Claim(int cpu) noexcept {
  if (cpu < 0 || cpu >= CPU_SETSIZE) return true;
  const uint64_t bit = uint64_t{1} << (cpu % kWordBits);
  return (claimed_[cpu / kWordBits].fetch_or(bit, std::memory_order_relaxed) & bit) == 0;
}

bool TeamPlacement::IsClaimed(int cpu) const noexcept {
  return (claimed_[cpu / kWordBits].load(std::memory_order_relaxed) >> (cpu % kWordBits) & 1) != 0;
}

int TeamPlacement::MoveFrom(int cpu) noexcept {
  cpu_set_t allowed{};
  if (sched_getaffinity(0, sizeof(allowed), &allowed) != 0) return cpu;
  cpu_set_t unclaimed = allowed;
  for (int other = 0; other < CPU_SETSIZE; ++other) {
    if (IsClaimed(other)) CPU_CLR(other, &unclaimed);
  }
  if (CPU_COUNT(&unclaimed) == 0 || sched_setaffinity(0, sizeof(unclaimed), &unclaimed) != 0) {
    return cpu;
  }
  const int destination = sched_getcpu();
  Claim(destination);
  sched_setaffinity(0, sizeof(allowed), &allowed);
  return destination;
}

}  // namespace aoti::shim
