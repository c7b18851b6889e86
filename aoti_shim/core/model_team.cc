#include "aoti_shim/core/model_team.h"

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <csetjmp>
#include <cstdint>
#include <optional>
#include <thread>
#include <utility>

#include "aoti_shim/core/pending_error.h"
#include "aoti_shim/placement/team_placement.h"
#include "schemas/fail.h"

extern "C" void GOMP_parallel(void (*region)(void*), void* data, unsigned threads, unsigned flags);

extern "C" decltype(aoti::shim::ModelPersonality)
    __gxx_personality_v0;  // NOLINT(bugprone-reserved-identifier)

namespace aoti::shim {
namespace {

struct Team {
  void (*region)(void*);
  void* data;
  std::optional<Error> error;  // Written by the thread that sets `failed`.
  std::atomic<bool> failed{false};
  std::atomic<int> arrived{0};
  // Changes whenever waiters should look again: a barrier opened, or the team failed.
  std::atomic<uint32_t> epoch{0};
  TeamPlacement placement;

  void Wake() {
    epoch.fetch_add(1);
    epoch.notify_all();
  }
};

struct Member {
  Team* team;
  std::jmp_buf exit;
};

thread_local Member* current_member = nullptr;
thread_local unsigned team_limit = 0;
// The return address of the RunModelTeam call that is throwing.
thread_local uintptr_t failed_call_site = 0;

void RunMember(void* team) {
  Member member;
  member.team = static_cast<Team*>(team);
  if (omp_get_thread_num() != 0) member.team->placement.Join();
  Member* const outer = std::exchange(current_member, &member);
  // NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp): see the header.
  if (setjmp(member.exit) == 0) member.team->region(member.team->data);
  current_member = outer;
}

// NOLINTNEXTLINE(modernize-avoid-setjmp-longjmp): see the header.
[[noreturn]] void LeaveRegion() { std::longjmp(current_member->exit, 1); }

// Barriers inside a kernel open within microseconds, far sooner than a sleeping thread wakes.
void AwaitChange(const std::atomic<uint32_t>& epoch, uint32_t seen) {
  constexpr int kSpins = 4096;
  constexpr int kYields = 256;
  for (int i = 0; i < kSpins + kYields; ++i) {
    if (epoch.load(std::memory_order_acquire) != seen) return;
    if (i >= kSpins) std::this_thread::yield();
  }
  epoch.wait(seen);
}

}  // namespace

ModelTeamLimit::ModelTeamLimit(unsigned max_threads) noexcept
    : previous_(std::exchange(team_limit, max_threads)) {}

ModelTeamLimit::~ModelTeamLimit() { team_limit = previous_; }

void RunModelTeam(void (*region)(void*), void* data, unsigned threads, unsigned flags) {
  // A region that names its team's size was generated for that size.
  if (threads == 0) {
    threads = static_cast<unsigned>(omp_get_max_threads());
    if (team_limit != 0) threads = std::min(threads, team_limit);
  }
  Team team{region, data};
  // Outside any region this thread is a team of one already. libgomp would allocate another.
  if (threads == 1 && omp_get_level() == 0) {
    RunMember(&team);
  } else {
    GOMP_parallel(RunMember, &team, threads, flags);
  }
  if (!team.failed.load()) return;
  SetPendingError(team.error);
  failed_call_site = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  AbandonModelCode();
}

_Unwind_Reason_Code ModelPersonality(int version, _Unwind_Action actions,
                                     _Unwind_Exception_Class exception_class,
                                     _Unwind_Exception* exception, _Unwind_Context* context) {
  if (_Unwind_GetIP(context) == failed_call_site) return _URC_CONTINUE_UNWIND;
  if ((actions & _UA_HANDLER_FRAME) != 0) failed_call_site = 0;
  return __gxx_personality_v0(version, actions, exception_class, exception, context);
}

void ModelTeamBarrier() {
  if (current_member == nullptr) return;  // Outside a region the team is this thread alone.
  Team& team = *current_member->team;
  const uint32_t epoch = team.epoch.load();
  if (team.failed.load()) LeaveRegion();
  if (team.arrived.fetch_add(1) + 1 == omp_get_num_threads()) {
    team.arrived.store(0);
    team.Wake();
  } else {
    AwaitChange(team.epoch, epoch);
  }
  if (team.failed.load()) LeaveRegion();
}

void AbandonModelCode() {
  if (current_member == nullptr) Fail(ErrorCode::kModelFailed, "the run was abandoned");
  Team& team = *current_member->team;
  if (!team.failed.exchange(true)) {
    team.error = TakePendingError();
    team.Wake();
  }
  TakePendingError();
  LeaveRegion();
}

}  // namespace aoti::shim
