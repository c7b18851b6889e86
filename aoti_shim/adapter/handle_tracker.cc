#include "aoti_shim/adapter/handle_tracker.h"

#include <utility>

namespace aoti::shim {

HandleTracker::Scope::Scope(HandleTracker& tracker) noexcept
    : previous_(std::exchange(current_, &tracker)) {}

HandleTracker::Scope::~Scope() { current_ = previous_; }

HandleTracker::~HandleTracker() {
  for (const auto& [handle, serial_number] : serial_numbers_) delete handle;
}

void HandleTracker::Add(Tensor* handle) { serial_numbers_.emplace(handle, count_++); }

void HandleTracker::Remove(Tensor* handle) noexcept { serial_numbers_.erase(handle); }

void HandleTracker::ForgetAllAfter(uint64_t count) noexcept {
  std::erase_if(serial_numbers_, [count](const auto& entry) { return entry.second >= count; });
}

}  // namespace aoti::shim
