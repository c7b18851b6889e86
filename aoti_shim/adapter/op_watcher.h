// Lets whoever runs a model see each operator call that it makes.
#pragma once

#include <aoti/c/plugin.h>

#include <span>
#include <string_view>
#include <utility>

#include "base/ledger.h"

namespace aoti::shim {

// A call that is about to be made. AotiOpEvent gives the meaning of its parts, which
// last as long as it does.
class WatchedOp {
 public:
  // Once at most, and before Run.
  virtual std::span<const AotiValue> Arguments() = 0;
  // Once at most. Throws if the operator fails.
  virtual void Run() = 0;
  // Once at most, and after Run has returned.
  virtual std::span<const AotiValue> Results() = 0;

  std::string_view name;
  const char* node = nullptr;
  const char* const* argument_names = nullptr;

 protected:
  ~WatchedOp() = default;
};

class OpWatcher {
 public:
  // Makes `watcher`, which may be null, this thread's for a scope.
  class Scope {
   public:
    explicit Scope(OpWatcher* watcher) noexcept : previous_(std::exchange(current_, watcher)) {}
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { current_ = previous_; }

   private:
    OpWatcher* previous_;
  };

  // Null where nobody watches, and within an operator.
  static OpWatcher* Current() noexcept { return timing::kObservable ? current_ : nullptr; }

  // Runs `op`, or throws. It may throw afterwards too.
  void Watch(WatchedOp& op) {
    const Scope within_operator(nullptr);
    OnOp(op);
  }

 protected:
  ~OpWatcher() = default;

 private:
  virtual void OnOp(WatchedOp& op) = 0;

  // Read by every operator; this model spares the call to __tls_get_addr.
  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local OpWatcher* current_ =
      nullptr;
};

}  // namespace aoti::shim
