// Accounts for the time of one load or one run.
//
// Code that does a kind of work marks it with a Region, and need not know on whose behalf: the time
// goes to the Ledger that is open on its thread. Each instant belongs to the innermost region
// alone, so the phases sum to the time of the outermost regions, and what lies between those is
// left out.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace aoti::timing {

// False only in the build that the benchmark compares with, to find what observability costs.
#ifdef AOTI_UNOBSERVABLE
constexpr bool kObservable = false;
#else
constexpr bool kObservable = true;
#endif

// AotiTiming, in <aoti/c/counters.h>, says what each covers.
enum class Phase : uint8_t {
  kRead,
  kVerify,
  kLink,
  kPack,
  kTune,
  kOperators,
  kKernels,
  kWait,
  kIo,
  kUntimed,  // A gap, even within another region.
};

inline constexpr size_t kPhaseCount = static_cast<size_t>(Phase::kUntimed);

// Nanoseconds, by phase.
struct Times {
  int64_t operator[](Phase phase) const { return phases[static_cast<size_t>(phase)]; }
  int64_t total() const;
  Times& operator+=(const Times& other);
  Times operator-(const Times& other) const;

  std::array<int64_t, kPhaseCount> phases{};
};

// Without a function, it is the system's steady clock.
struct Clock {
  int64_t Nanoseconds() const;

  int64_t (*read)(void* state) = nullptr;
  void* state = nullptr;
};

// This thread's account, for a scope. It hides any that was open before, whose current region
// runs on.
class Ledger {
 public:
  // One that is not `enabled` never reads the clock, and only keeps the regions from an outer one.
  explicit Ledger(Clock clock, bool enabled = true) noexcept;
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  ~Ledger() { current_ = outer_; }

  static Ledger* Current() noexcept { return kObservable ? current_ : nullptr; }

  bool enabled() const { return enabled_; }
  // Whether an outer ledger counts this one's time too.
  bool is_nested() const { return is_nested_; }
  // Up to the last time that a region began or ended.
  const Times& times() const { return times_; }

 private:
  friend class Region;

  // Returns the phase that ends.
  Phase Switch(Phase next) noexcept;

  // Read by every run; this model spares the call to __tls_get_addr.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local Ledger* current_ =
      nullptr;

  Ledger* outer_;
  Clock clock_;
  bool enabled_;
  bool is_nested_;
  Phase phase_ = Phase::kUntimed;
  int64_t since_ = 0;
  Times times_;
};

// Counts a scope as one phase. Where no ledger is open, it costs a load and a branch.
class Region {
 public:
  explicit Region(Phase phase) noexcept : ledger_(Ledger::Current()) {
    if (ledger_ != nullptr) [[unlikely]]
      outer_ = ledger_->Switch(phase);
  }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() {
    if (ledger_ != nullptr) [[unlikely]]
      ledger_->Switch(outer_);
  }

 private:
  Ledger* ledger_;
  Phase outer_ = Phase::kUntimed;
};

// Returns what `work` does, and counts it as `phase`.
template <typename Work>
decltype(auto) Timed(Phase phase, const Work& work) {
  const Region region(phase);
  return work();
}

}  // namespace aoti::timing
