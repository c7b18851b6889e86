// Stops a run that is past its deadline, or that its caller no longer wants.
#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <utility>

namespace aoti::shim {

// The reasons to stop one run. Only its own thread uses this.
class Interruption {
 public:
  using Clock = std::chrono::steady_clock;

  struct Triggers {
    bool any() const { return timeout_ns != 0 || cancelled != nullptr || should_stop != nullptr; }

    int64_t timeout_ns = 0;
    const std::atomic<bool>* cancelled = nullptr;
    int32_t (*should_stop)(void* state) = nullptr;
    void* state = nullptr;
  };

  // Has CheckCurrent ask `interruption`, which may be null, for a scope.
  class Scope {
   public:
    explicit Scope(Interruption* interruption) noexcept
        : previous_(std::exchange(current_, interruption)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current_ = previous_; }

   private:
    Interruption* previous_;
  };

  // The timeout counts from now.
  explicit Interruption(const Triggers& triggers);

  // Each place where a model's code may stop calls this.
  static void CheckCurrent() {
    if (current_ != nullptr) [[unlikely]]
      current_->Check();
  }

  // Throws kTimeout or kCancelled, and does so again at every later call. It may call the host, so
  // hold no lock.
  void Check();
  // Throws only what an earlier Check did.
  void RepeatIfStopped() const;

  // As `wake.wait(lock)`, but it also returns in time for the next Check, which it makes without
  // the lock. `interruption` may be null.
  static void Wait(Interruption* interruption, std::condition_variable& wake,
                   std::unique_lock<std::mutex>& lock);

 private:
  enum class Stop : uint8_t { kNot, kTimeout, kCancelled };

  Triggers triggers_;
  Clock::time_point deadline_ = Clock::time_point::max();
  Stop stop_ = Stop::kNot;

  // Read by every operator; this model spares the call to __tls_get_addr.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Interruption* current_ =
      nullptr;
};

}  // namespace aoti::shim
