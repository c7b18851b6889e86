#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

namespace aoti::shim::cpu {

// Hands out the strips of a blocked product in order, so that a thread that has finished its own
// product can help with another. Cores run unequally fast wherever they are shared or of two kinds.
class alignas(64) StripQueue {
 public:
  // One that is not `shared` serves a single thread, at less cost.
  explicit StripQueue(bool shared) : shared_(shared) {}

  // A second thread must pack a block before it can start, which a few strips do not repay.
  bool IsWorthJoining(int64_t total) const {
    constexpr int64_t kFewestStrips = 3;
    const int64_t taken = taken_.load(std::memory_order_relaxed);
    return taken == 0 || total - taken >= kFewestStrips;
  }

  // The index of the next strip. A thread that takes one keeps taking until none is left.
  int64_t Take() {
    if (shared_) return taken_.fetch_add(1, std::memory_order_relaxed);
    const int64_t index = taken_.load(std::memory_order_relaxed);
    taken_.store(index + 1, std::memory_order_relaxed);
    return index;
  }

  void Finish() {
    if (shared_) finished_.fetch_add(1, std::memory_order_release);
  }

  void AwaitFinished(int64_t count) const {
    while (shared_ && finished_.load(std::memory_order_acquire) < count) std::this_thread::yield();
  }

 private:
  bool shared_;
  std::atomic<int64_t> taken_ = 0;
  std::atomic<int64_t> finished_ = 0;
};

}  // namespace aoti::shim::cpu
