#include "base/ledger.h"

#include <algorithm>
#include <chrono>
#include <numeric>
#include <utility>

namespace aoti::timing {

int64_t Times::total() const { return std::accumulate(phases.begin(), phases.end(), int64_t{0}); }

Times& Times::operator+=(const Times& other) {
  for (size_t i = 0; i < kPhaseCount; ++i) phases[i] += other.phases[i];
  return *this;
}

Times Times::operator-(const Times& other) const {
  Times difference = *this;
  for (size_t i = 0; i < kPhaseCount; ++i) difference.phases[i] -= other.phases[i];
  return difference;
}

int64_t Clock::Nanoseconds() const {
  if (read != nullptr) return read(state);
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
}

Ledger::Ledger(Clock clock, bool enabled) noexcept
    : outer_(std::exchange(current_, this)),
      clock_(clock),
      enabled_(enabled),
      is_nested_(outer_ != nullptr && (outer_->is_nested_ || outer_->phase_ != Phase::kUntimed)) {}

Phase Ledger::Switch(Phase next) noexcept {
  if (!enabled_ || next == phase_) return phase_;
  const int64_t now = clock_.Nanoseconds();
  if (phase_ != Phase::kUntimed) {
    times_.phases[static_cast<size_t>(phase_)] += std::max<int64_t>(now - since_, 0);
  }
  since_ = now;
  return std::exchange(phase_, next);
}

}  // namespace aoti::timing
