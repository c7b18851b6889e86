#include "aoti_shim/link/llvm_openmp.h"

#include <omp.h>

#include <algorithm>
#include <array>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "aoti_shim/core/pending_error.h"
#include "aoti_shim/link/model_team.h"
#include "base/fail.h"

namespace aoti::shim {
namespace {

// Inductor gives a kernel at most 500 arguments, and a region shares no more than its kernel has.
constexpr size_t kMaxShared = 1024;

// The value of the next region's num_threads clause.
thread_local unsigned next_team_size = 0;

template <typename... Parts>
[[noreturn]] void Refuse(const Parts&... parts) {
  SetPendingError(Error(ErrorCode::kUnsupported, Concat("a generated kernel ", parts...)));
  AbandonModelCode();
}

// Its function takes two pointers to the thread's id, and then one for each shared variable.
struct Region {
  void* function;
  size_t count;
  std::array<void*, kMaxShared> shared;
};

// A function ignores the arguments past its own, so a few lengths serve every region.
template <size_t... kIndex>
void CallWithFirst(const Region& region, std::index_sequence<kIndex...> /*indices*/) {
  using Function = void(int32_t*, int32_t*, decltype(kIndex, static_cast<void*>(nullptr))...);
  int32_t thread = omp_get_thread_num();
  reinterpret_cast<Function*>(region.function)(&thread, &thread, region.shared[kIndex]...);
}

void RunRegion(void* data) {
  const Region& region = *static_cast<const Region*>(data);
  if (region.count <= 32) return CallWithFirst(region, std::make_index_sequence<32>());
  CallWithFirst(region, std::make_index_sequence<kMaxShared>());
}

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): clang's code calls it so.
void ForkCall(void* /*location*/, int32_t count, void* function, ...) {
  const auto call_site = reinterpret_cast<uintptr_t>(__builtin_return_address(0));
  Region region{function, static_cast<size_t>(count), {}};
  va_list arguments;
  va_start(arguments, function);
  for (void*& variable : std::span(region.shared).first(std::min(region.count, kMaxShared))) {
    variable = va_arg(arguments, void*);
  }
  va_end(arguments);
  // Only a region can fail, since the caller expects no exception.
  const auto refuse = [](void*) {
    Refuse("shares over ", kMaxShared, " variables with its threads");
  };
  RunModelTeamFrom(call_site, region.count <= kMaxShared ? RunRegion : +refuse, &region,
                   std::exchange(next_team_size, 0));
}

void PushNumThreads(void* /*location*/, int32_t /*thread*/, int32_t count) {
  next_team_size = static_cast<unsigned>(std::max(count, 0));
}

// Gives this thread its part of the loop from `*first` to `*last`, inclusive. With a chunk size,
// that is its first chunk, and `*stride` leads to its next one.
template <typename Index, typename Step = std::make_signed_t<Index>>
void ShareLoop(void* /*location*/, int32_t /*thread*/, int32_t schedule, int32_t* has_last_turn,
               Index* first, Index* last, Step* stride, Step step, Step chunk) {
  constexpr int32_t kInChunks = 33;
  constexpr int32_t kInEqualParts = 34;
  constexpr int32_t kOrderHints = 3 << 29;
  schedule &= ~kOrderHints;
  if (step != 1 || (schedule != kInChunks && schedule != kInEqualParts)) {
    Refuse("has a loop with OpenMP's schedule ", schedule, " and step ", step);
  }
  *has_last_turn = 0;
  *stride = 1;
  if (*last < *first) return;
  const auto turns = static_cast<uint64_t>(*last - *first) + 1;
  const auto threads = static_cast<uint64_t>(omp_get_num_threads());
  const auto thread = static_cast<uint64_t>(omp_get_thread_num());
  uint64_t length = std::max<Step>(chunk, 1);
  uint64_t start = thread * length;
  uint64_t last_thread = (turns - 1) / length % threads;
  *stride = static_cast<Step>(length * threads);
  if (schedule == kInEqualParts) {
    length = turns / threads + (thread < turns % threads ? 1 : 0);
    start = thread * (turns / threads) + std::min(thread, turns % threads);
    last_thread = std::min(turns, threads) - 1;
    *stride = static_cast<Step>(turns);
  }
  *has_last_turn = thread == last_thread ? 1 : 0;
  *first += static_cast<Index>(start);
  *last = *first + static_cast<Index>(length) - 1;
}

// The remaining functions take a location and a thread's id, which none of them needs.
int32_t ThreadNumber() { return omp_get_thread_num(); }
int32_t IsFirstThread() { return omp_get_thread_num() == 0 ? 1 : 0; }
void DoNothing() {}

const auto& Functions() {
  const auto entry = [](std::string_view name, auto* function) {
    return std::pair(name, reinterpret_cast<void*>(function));
  };
  static const std::array functions = {
      entry("__kmpc_barrier", &ModelTeamBarrier),
      entry("__kmpc_end_single", &DoNothing),
      entry("__kmpc_for_static_fini", &DoNothing),
      entry("__kmpc_for_static_init_4", &ShareLoop<int32_t>),
      entry("__kmpc_for_static_init_4u", &ShareLoop<uint32_t>),
      entry("__kmpc_for_static_init_8", &ShareLoop<int64_t>),
      entry("__kmpc_for_static_init_8u", &ShareLoop<uint64_t>),
      entry("__kmpc_fork_call", &ForkCall),
      entry("__kmpc_global_thread_num", &ThreadNumber),
      entry("__kmpc_push_num_threads", &PushNumThreads),
      entry("__kmpc_single", &IsFirstThread),
  };
  return functions;
}

}  // namespace

bool IsLlvmOpenMp(std::string_view library) {
  return library.starts_with("libomp.so") || library.starts_with("libiomp5.so");
}

void* FindLlvmOpenMpFunction(std::string_view name) {
  if (!IsLlvmOpenMpFunction(name)) return nullptr;
  for (const auto& [import, function] : Functions()) {
    if (import == name) return function;
  }
  return nullptr;
}

std::vector<std::string_view> LlvmOpenMpFunctions() {
  std::vector<std::string_view> names;
  for (const auto& [name, function] : Functions()) names.push_back(name);
  return names;
}

}  // namespace aoti::shim
