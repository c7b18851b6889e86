// Keeps the threads of an OpenMP team off each other's CPUs.
//
// OpenMP's threads wait by spinning. Beside a busy process, Linux readily puts two of
// a team on one CPU, where each spins through its time slice waiting for the other,
// and every parallel region then takes milliseconds. A worker that finds a teammate on
// its CPU therefore moves. It is not pinned: its affinity is left as it was.
#pragma once

#include <sched.h>

#include <array>
#include <atomic>
#include <cstdint>

namespace aoti::shim {

// The CPUs that one parallel region occupies.
class TeamPlacement {
 public:
  // Claims the CPU of the thread that starts the region, which is never moved.
  TeamPlacement() noexcept;

  // Each other member calls this before its work. Returns the CPU that it ends up on,
  // which is a teammate's if its affinity allows no other.
  int Join() noexcept;

 private:
  static constexpr int kWordBits = 64;

  // False if a teammate has it already.
  bool Claim(int cpu) noexcept;
  bool IsClaimed(int cpu) const noexcept;
  int MoveFrom(int cpu) noexcept;

  std::array<std::atomic<uint64_t>, CPU_SETSIZE / kWordBits> claimed_{};
};

}  // namespace aoti::shim
