// Works out how a run is observed, from the environment, its model, its thread and its call.
#pragma once

#include <optional>

#include "aoti_runner/observe/observer.h"
#include "base/ledger.h"

namespace aoti::observe {

// AotiObserveOptions, validated.
struct Overrides {
  std::optional<bool> trace;
  std::optional<bool> check_nan;
  std::optional<bool> timing;
  Observers observers;
  timing::Clock clock;
};

struct Observation {
  // What AOTI_TRACE, AOTI_CHECK_NAN and AOTI_TIMING ask for, less a trace that `next` would drop.
  static Observation FromEnvironment(const Overrides& next);

  void Apply(const Overrides& overrides);
  // Those of this thread's scopes, from the outermost in.
  void ApplyScopes();

  bool is_on() const { return timed || !observers.empty(); }

  Observers observers;
  bool timed = false;
  timing::Clock clock;
};

struct ScopeSettings {
  int num_threads = 0;
  Overrides overrides;
};

// Read by every run; this model spares the call to __tls_get_addr.
[[gnu::tls_model("initial-exec")]] inline constinit thread_local AotiScope* innermost_scope =
    nullptr;

AotiScope* BeginScope(ScopeSettings settings);
// Scopes may end in any order. Throws for one that this thread does not have.
void EndScope(AotiScope* scope);

// The thread count of the innermost scope that names one, or 0.
int ScopedThreadCount();

}  // namespace aoti::observe
