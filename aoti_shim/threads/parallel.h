// Threads for operators. They come from the OpenMP runtime that the models use,
// so the two never compete for cores.
#pragma once

#include <cstdint>

#include "base/function_ref.h"

namespace aoti::shim {

// About how many simple element operations repay handing work to another thread.
inline constexpr int64_t kElementGrain = 32768;

// How many threads a parallel loop started here may use: 1 inside another.
int MaxThreads();

// This thread's index in the running loop, below the caller's MaxThreads().
int ThreadIndex();

// Splits [begin, end) into one range for each thread, each of at least `grain`
// items, and calls `body(first, last)` on them. Rethrows one of its exceptions.
void ParallelFor(int64_t begin, int64_t end, int64_t grain,
                 FunctionRef<void(int64_t, int64_t)> body);

// A child would wait for ever for the forking thread's OpenMP workers, which it does not inherit.
// The first of these ends them, and each process starts its own at its next parallel region. A
// libgomp from before GCC 9, which a host may have loaded, cannot do that. The second then keeps
// the child's runs to one thread.
void EndWorkersBeforeFork() noexcept;
void NoteForkInChild() noexcept;

// What a thread whose OpenMP count is `current` should use, on `cpus` CPUs of which it has `quota`.
// A count that is not the number of CPUs was chosen by someone, and stands.
constexpr int WithinQuota(int current, int cpus, int quota) {
  return quota != 0 && quota < current && current == cpus ? quota : current;
}

// Sets the calling thread's thread count for a scope. 0 leaves it as it is, but lowers OpenMP's own
// default to the container's CPU quota.
class ThreadCountScope {
 public:
  explicit ThreadCountScope(int count);
  ThreadCountScope(const ThreadCountScope&) = delete;
  ThreadCountScope& operator=(const ThreadCountScope&) = delete;
  ~ThreadCountScope();

 private:
  int previous_ = 0;
};

}  // namespace aoti::shim
