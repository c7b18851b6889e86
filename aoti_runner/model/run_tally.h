#pragma once

#include <atomic>
#include <cstdint>

#include "base/ledger.h"

namespace aoti::runner {

// Counts the runs on one instance. Only the thread that holds the instance writes, so a run
// pays two plain stores. Any thread may read.
class RunTally {
 public:
  struct Counts {
    Counts& operator+=(const Counts& other) {
      begun += other.begun;
      ended += other.ended;
      failed += other.failed;
      return *this;
    }

    uint64_t begun = 0;
    uint64_t ended = 0;
    uint64_t failed = 0;
  };

  template <typename Run>
  [[gnu::always_inline]] void Count(const Run& run) {
    if (!timing::kObservable) return run();
    Increment(begun_);
    try {
      run();
    } catch (...) {
      Increment(ended_);
      Increment(failed_);
      throw;
    }
    Increment(ended_);
  }

  // In the reverse order of the writes, so that failed <= ended <= begun.
  Counts Read() const {
    Counts counts;
    counts.failed = failed_.load(std::memory_order_acquire);
    counts.ended = ended_.load(std::memory_order_acquire);
    counts.begun = begun_.load(std::memory_order_acquire);
    return counts;
  }

 private:
  static void Increment(std::atomic<uint64_t>& count) {
    count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }

  std::atomic<uint64_t> begun_{0};
  std::atomic<uint64_t> ended_{0};
  std::atomic<uint64_t> failed_{0};
};

}  // namespace aoti::runner
