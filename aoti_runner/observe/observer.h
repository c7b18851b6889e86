// What the trace, the profile, the checks and a host's callbacks have in common.
// <aoti/c/observe.h> gives the contracts.
#pragma once

#include <aoti/c/observe.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/ledger.h"

namespace aoti::observe {

class OpFilter {
 public:
  explicit OpFilter(std::string_view patterns = "");

  bool is_empty() const { return included_.empty() && excluded_.empty(); }
  bool only_excludes() const { return included_.empty(); }
  bool Admits(const char* name) const;

 private:
  std::vector<std::string> included_;
  std::vector<std::string> excluded_;
};

// Is called from many threads at once. A callback fails the run by throwing.
class Observer {
 public:
  // A run has at most one observer of each role but the first.
  enum class Role : uint8_t { kOther, kTrace, kNanCheck };

  explicit Observer(OpFilter filter = OpFilter(), Role role = Role::kOther)
      : filter_(std::move(filter)), role_(role) {}
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;
  virtual ~Observer() = default;

  const OpFilter& filter() const { return filter_; }
  Role role() const { return role_; }

  virtual void BeforeRun(const AotiRunEvent& /*run*/) {}
  virtual void BeforeOp(const AotiOpEvent& /*op*/) {}
  virtual void AfterOp(const AotiOpEvent& /*op*/) {}
  virtual void AfterRun(const AotiRunEvent& /*run*/) {}

  // Returns the report, as JSON.
  virtual std::string Finish() { return "{}"; }

 private:
  OpFilter filter_;
  Role role_;
};

using Observers = std::vector<std::shared_ptr<Observer>>;

AotiTiming ToC(const timing::Times& times);

inline double Seconds(int64_t nanoseconds) { return static_cast<double>(nanoseconds) / 1e9; }

}  // namespace aoti::observe

struct AotiObserver {
  std::shared_ptr<aoti::observe::Observer> observer;
};
