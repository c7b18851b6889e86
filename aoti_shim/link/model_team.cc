#include "aoti_shim/link/model_team.h"

#include <cxxabi.h>
#include <omp.h>
#include <unwind.h>

#include <array>
#include <atomic>
#include <cstddef>
#include <exception>
#include <memory_resource>
#include <mutex>
#include <new>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "aoti_shim/core/pending_error.h"
#include "aoti_shim/link/call_sites.h"
#include "aoti_shim/threads/interruption.h"
#include "aoti_shim/threads/team_placement.h"
#include "base/fail.h"

extern "C" void GOMP_parallel(void (*region)(void*), void* data, unsigned threads, unsigned flags);

// NOLINTNEXTLINE(bugprone-reserved-identifier)
extern "C" _Unwind_Reason_Code __gxx_personality_v0(int, _Unwind_Action, _Unwind_Exception_Class,
                                                    _Unwind_Exception*, _Unwind_Context*);

namespace aoti::shim {
namespace {

// The blocks that a region has allocated and not yet freed. They belong to the whole team, as
// its threads may read each other's.
class RegionHeap {
 public:
  struct Block {
    void* address;
    bool is_array;
    std::align_val_t alignment{};  // Zero for the default.

    void Free() const noexcept {
      if (alignment == std::align_val_t{}) {
        is_array ? ::operator delete[](address) : ::operator delete(address);
      } else {
        is_array ? ::operator delete[](address, alignment) : ::operator delete(address, alignment);
      }
    }
  };

  // Frees the block if it throws.
  void Add(const Block& block) {
    const std::scoped_lock lock(mutex_);
    try {
      blocks_.push_back(block);
    } catch (...) {
      block.Free();
      throw;
    }
  }

  void Remove(void* address) noexcept {
    const std::scoped_lock lock(mutex_);
    std::erase_if(blocks_, [&](const Block& block) { return block.address == address; });
  }

  // A kernel that throws may have built a message, and libstdc++ frees the blocks of strings
  // without our seeing it. Such a block is neither an array nor aligned.
  void DistrustPlainBlocks() noexcept {
    const std::scoped_lock lock(mutex_);
    trusts_plain_blocks_ = false;
  }

  // Call it once every thread has left the region.
  void FreeAll() noexcept {
    const std::scoped_lock lock(mutex_);
    for (const Block& block : blocks_) {
      if (trusts_plain_blocks_ || block.is_array || block.alignment != std::align_val_t{}) {
        block.Free();
      }
    }
  }

 private:
  std::mutex mutex_;
  bool trusts_plain_blocks_ = true;
  alignas(Block) std::array<std::byte, 4096> space_;
  std::pmr::monotonic_buffer_resource resource_{space_.data(), space_.size()};
  std::pmr::vector<Block> blocks_{&resource_};
};

struct Team {
  void (*region)(void*) = nullptr;
  void* data = nullptr;
  const TeamSizer* sizer = nullptr;
  unsigned needed = 0;
  std::optional<Error> error;  // Written by the thread that sets `failed`, before it wakes others.
  std::atomic<bool> failed{false};
  std::atomic<int> arrived{0};
  // Changes whenever waiters should look again: a barrier opened, or the team failed.
  std::atomic<uint32_t> epoch{0};
  TeamPlacement placement;
  RegionHeap heap;

  void Wake() {
    epoch.fetch_add(1);
    epoch.notify_all();
  }

  // Takes this thread's pending error. The first one stands.
  void RecordFailure() {
    std::optional<Error> pending = TakePendingError();
    if (failed.exchange(true)) return;
    error = std::move(pending);
    Wake();
  }
};

struct Member {
  Team* team;
  // Set while this thread initialises a static variable, whose blocks outlive the region.
  __cxxabiv1::__guard* static_guard = nullptr;
};

// Thrown to leave a region, once the reason is pending on this thread or known to the team.
struct RegionAbandoned : std::exception {};

thread_local Member* current_member = nullptr;
// This model allocates nothing on a thread's first access, which may be in a signal handler.
[[gnu::tls_model("initial-exec")]] thread_local const TeamSizer* current_sizer = nullptr;
// The return address of the call that is throwing, though the compiler assumed that it could not.
thread_local uintptr_t failed_call_site = 0;

void RunRegion(Team& team) {
  constexpr std::string_view kContext = "a generated kernel";
  try {
    if (std::cmp_less(omp_get_num_threads(), team.needed)) {
      Fail(ErrorCode::kUnsupported, "it may need its whole team of ", team.needed,
           " threads, but OpenMP gave it ", omp_get_num_threads(),
           "; lift OMP_THREAD_LIMIT and OMP_DYNAMIC, and call from outside any parallel region");
    }
    team.region(team.data);
  } catch (const RegionAbandoned&) {
    team.RecordFailure();
  } catch (const std::bad_alloc&) {
    SetPendingError(kContext);
    team.RecordFailure();
  } catch (...) {
    team.heap.DistrustPlainBlocks();
    SetPendingError(kContext);
    team.RecordFailure();
  }
}

void RunMember(void* team) {
  Member member{static_cast<Team*>(team)};
  if (omp_get_thread_num() != 0) member.team->placement.Join();
  const ModelTeamScope scope(member.team->sizer);
  Member* const outer = std::exchange(current_member, &member);
  RunRegion(*member.team);
  current_member = outer;
  if (member.static_guard != nullptr) abi::__cxa_guard_abort(member.static_guard);
}

// If so, the reason is pending.
bool IsStopped() noexcept {
  try {
    Interruption::CheckCurrent();
    return false;
  } catch (...) {
    SetPendingError("");
    return true;
  }
}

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

// Besides a region's frames, it passes over the one that started a failed region or trapped, and
// those of its callers that the compiler took for unable to throw. It would end the process there.
_Unwind_Reason_Code Personality(int version, _Unwind_Action actions,
                                _Unwind_Exception_Class exception_class,
                                _Unwind_Exception* exception, _Unwind_Context* context) {
  if (current_member != nullptr || _Unwind_GetIP(context) == failed_call_site ||
      (failed_call_site != 0 && !ExpectsExceptions(context))) {
    return _URC_CONTINUE_UNWIND;
  }
  if ((actions & _UA_HANDLER_FRAME) != 0) failed_call_site = 0;
  return __gxx_personality_v0(version, actions, exception_class, exception, context);
}

// Keeps a function's tail calls in sanitizer builds too.
#if __has_cpp_attribute(gnu::optimize)
#define AOTI_KEEP_TAIL_CALLS [[gnu::optimize("optimize-sibling-calls"), gnu::no_sanitize_thread]]
#else
#define AOTI_KEEP_TAIL_CALLS
#endif

// The model's operators new and delete. `Details` are their parameters after the first.
template <bool kArray, typename... Details>
struct Heap {
  // Outside a region it leaves no frame, so a heap profiler sees the model as the caller.
  AOTI_KEEP_TAIL_CALLS static void* New(size_t size, Details... alignment) {
    if (current_member != nullptr) return NewInRegion(size, alignment...);
    return kArray ? ::operator new[](size, alignment...) : ::operator new(size, alignment...);
  }

  [[gnu::noinline]] static void* NewInRegion(size_t size, Details... alignment) {
    void* address =
        kArray ? ::operator new[](size, alignment...) : ::operator new(size, alignment...);
    if (current_member->static_guard == nullptr) {
      current_member->team->heap.Add({address, kArray, alignment...});
    }
    return address;
  }

  static void Delete(void* address, Details... details) noexcept {
    if (current_member != nullptr) current_member->team->heap.Remove(address);
    kArray ? ::operator delete[](address, details...) : ::operator delete(address, details...);
  }
};

int AcquireGuard(__cxxabiv1::__guard* guard) {
  const int initialises = abi::__cxa_guard_acquire(guard);
  if (initialises != 0 && current_member != nullptr && current_member->static_guard == nullptr) {
    current_member->static_guard = guard;
  }
  return initialises;
}

void ReleaseGuard(__cxxabiv1::__guard* guard) noexcept {
  if (current_member != nullptr && current_member->static_guard == guard) {
    current_member->static_guard = nullptr;
  }
  abi::__cxa_guard_release(guard);
}

}  // namespace

void* FindModelTeamHook(std::string_view name) {
  using Alignment = std::align_val_t;
  const auto hook = [](std::string_view import, auto* function) {
    return std::pair(import, reinterpret_cast<void*>(function));
  };
  static const std::array hooks = {
      hook("GOMP_parallel", &RunModelTeam),
      hook("GOMP_barrier", &ModelTeamBarrier),
      hook("__gxx_personality_v0", &Personality),
      hook("__cxa_guard_acquire", &AcquireGuard),
      hook("__cxa_guard_release", &ReleaseGuard),
      hook("_Znwm", &Heap<false>::New),
      hook("_Znam", &Heap<true>::New),
      hook("_ZnwmSt11align_val_t", &Heap<false, Alignment>::New),
      hook("_ZnamSt11align_val_t", &Heap<true, Alignment>::New),
      hook("_ZdlPv", &Heap<false>::Delete),
      hook("_ZdaPv", &Heap<true>::Delete),
      hook("_ZdlPvm", &Heap<false, size_t>::Delete),
      hook("_ZdaPvm", &Heap<true, size_t>::Delete),
      hook("_ZdlPvSt11align_val_t", &Heap<false, Alignment>::Delete),
      hook("_ZdaPvSt11align_val_t", &Heap<true, Alignment>::Delete),
      hook("_ZdlPvmSt11align_val_t", &Heap<false, size_t, Alignment>::Delete),
      hook("_ZdaPvmSt11align_val_t", &Heap<true, size_t, Alignment>::Delete),
  };
  for (const auto& [import, function] : hooks) {
    if (import == name) return function;
  }
  return nullptr;
}

ModelTeamScope::ModelTeamScope(const TeamSizer* sizer) noexcept
    : previous_(std::exchange(current_sizer, sizer)) {}

ModelTeamScope::~ModelTeamScope() { current_sizer = previous_; }

void RunModelTeam(void (*region)(void*), void* data, unsigned threads, unsigned flags) {
  RunModelTeamFrom(reinterpret_cast<uintptr_t>(__builtin_return_address(0)), region, data, threads,
                   flags);
}

void RunModelTeamFrom(uintptr_t call_site, void (*region)(void*), void* data, unsigned threads,
                      unsigned flags) {
  if (current_member == nullptr && IsStopped()) AbandonModelCodeAt(call_site);
  const auto requested = static_cast<unsigned>(omp_get_max_threads());
  Team team;
  team.region = region;
  team.data = data;
  team.sizer = current_sizer;
  const TeamSize size = team.sizer != nullptr ? team.sizer->SizeTeam(call_site, threads, requested)
                                              : TeamSize{threads != 0 ? threads : requested};
  team.needed = size.needed;
  // Outside any region this thread is a team of one already. libgomp would allocate another.
  if (size.threads == 1 && omp_get_level() == 0) {
    RunMember(&team);
  } else {
    GOMP_parallel(RunMember, &team, size.threads, flags);
  }
  // Reading the epoch tells a race detector, which cannot see libgomp's join, that `error` is set.
  if (team.epoch.load() == 0 || !team.failed.load()) return;
  team.heap.FreeAll();
  SetPendingError(team.error);
  AbandonModelCodeAt(call_site);
}

void ModelTeamBarrier() {
  if (current_member == nullptr) return;  // Outside a region the team is this thread alone.
  Team& team = *current_member->team;
  const uint32_t epoch = team.epoch.load();
  if (team.failed.load()) throw RegionAbandoned();
  if (team.arrived.fetch_add(1) + 1 == omp_get_num_threads()) {
    team.arrived.store(0);
    team.Wake();
  } else {
    AwaitChange(team.epoch, epoch);
  }
  if (team.failed.load()) throw RegionAbandoned();
}

void AbandonModelCode() {
  if (current_member != nullptr) throw RegionAbandoned();
  Fail(ErrorCode::kModelFailed, "the run was abandoned");
}

void AbandonModelCodeAt(uintptr_t call_site) {
  if (current_member == nullptr) failed_call_site = call_site;
  AbandonModelCode();
}

bool IsInRunningModel(uintptr_t address) noexcept {
  return current_sizer != nullptr && current_sizer->Owns(address);
}

}  // namespace aoti::shim
