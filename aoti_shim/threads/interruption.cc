#include "aoti_shim/threads/interruption.h"

#include <algorithm>

#include "base/fail.h"

namespace aoti::shim {

Interruption::Interruption(const Triggers& triggers) : triggers_(triggers) {
  if (triggers.timeout_ns == 0) return;
  const Clock::time_point now = Clock::now();
  deadline_ = now + std::min<Clock::duration>(std::chrono::nanoseconds(triggers.timeout_ns),
                                              Clock::time_point::max() - now);
}

void Interruption::Check() {
  RepeatIfStopped();
  if (triggers_.timeout_ns != 0 && Clock::now() >= deadline_) {
    stop_ = Stop::kTimeout;
  } else if (triggers_.cancelled != nullptr && triggers_.cancelled->load()) {
    stop_ = Stop::kCancelled;
  } else if (triggers_.should_stop != nullptr) {
    const Scope within_host(nullptr);
    if (triggers_.should_stop(triggers_.state) != 0) stop_ = Stop::kCancelled;
  }
  RepeatIfStopped();
}

void Interruption::RepeatIfStopped() const {
  if (stop_ == Stop::kNot) [[likely]]
    return;
  if (stop_ == Stop::kCancelled) Fail(ErrorCode::kCancelled, "the run was cancelled");
  Fail(ErrorCode::kTimeout, "the run was not over within its timeout of ",
       static_cast<double>(triggers_.timeout_ns) / 1e9, " s");
}

void Interruption::Wait(Interruption* interruption, std::condition_variable& wake,
                        std::unique_lock<std::mutex>& lock) {
  // NOLINTBEGIN(bugprone-spuriously-wake-up-functions): the caller loops.
  if (interruption == nullptr) return wake.wait(lock);
  constexpr std::chrono::milliseconds kBetweenChecks{5};
  wake.wait_until(lock, std::min(interruption->deadline_, Clock::now() + kBetweenChecks));
  // NOLINTEND(bugprone-spuriously-wake-up-functions)
  lock.unlock();
  try {
    interruption->Check();
  } catch (...) {
    lock.lock();
    throw;
  }
  lock.lock();
}

}  // namespace aoti::shim
