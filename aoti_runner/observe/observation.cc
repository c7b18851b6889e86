#include "aoti_runner/observe/observation.h"

#include <algorithm>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "aoti_runner/observe/tools.h"
#include "base/fail.h"

struct AotiScope {
  aoti::observe::ScopeSettings settings;
  AotiScope* outer;
};

namespace aoti::observe {
namespace {

using Role = Observer::Role;

bool IsSet(const char* variable) {
  const char* value = secure_getenv(variable);
  const auto is = [value](std::string_view word) { return word == value; };
  return value != nullptr && !is("") && !is("0") && !is("false") && !is("off");
}

void Drop(Observers& observers, Role role) {
  std::erase_if(observers, [role](const auto& observer) { return observer->role() == role; });
}

bool Has(const Observers& observers, Role role) {
  return std::ranges::count(observers, role, &Observer::role) > 0;
}

void ApplyFrom(const AotiScope* scope, Observation& observation) {
  if (scope == nullptr) return;
  ApplyFrom(scope->outer, observation);
  observation.Apply(scope->settings.overrides);
}

}  // namespace

Observation Observation::FromEnvironment(const Overrides& next) {
  const bool drops_trace = next.trace == false || Has(next.observers, Role::kTrace);
  Observation observation;
  observation.Apply(
      {IsSet("AOTI_TRACE") && !drops_trace, IsSet("AOTI_CHECK_NAN"), IsSet("AOTI_TIMING")});
  return observation;
}

void Observation::Apply(const Overrides& overrides) {
  if (overrides.trace == false) Drop(observers, Role::kTrace);
  if (overrides.check_nan == false) Drop(observers, Role::kNanCheck);
  for (const std::shared_ptr<Observer>& added : overrides.observers) {
    if (added->role() != Role::kOther) Drop(observers, added->role());
    if (std::ranges::count(observers, added) == 0) observers.push_back(added);
  }
  if (overrides.trace == true && !Has(observers, Role::kTrace)) observers.push_back(DefaultTrace());
  if (overrides.check_nan == true && !Has(observers, Role::kNanCheck)) {
    observers.push_back(MakeNanCheck(OpFilter()));
  }
  timed = overrides.timing.value_or(timed);
  if (overrides.clock.read != nullptr) clock = overrides.clock;
}

void Observation::ApplyScopes() { ApplyFrom(innermost_scope, *this); }

AotiScope* BeginScope(ScopeSettings settings) {
  innermost_scope = new AotiScope{std::move(settings), innermost_scope};
  return innermost_scope;
}

void EndScope(AotiScope* scope) {
  AotiScope** link = &innermost_scope;
  while (*link != nullptr && *link != scope) link = &(*link)->outer;
  if (*link == nullptr) {
    Fail(ErrorCode::kInvalidArgument,
         "a scope must end on the thread that began it, and only once");
  }
  *link = scope->outer;
  delete scope;
}

int ScopedThreadCount() {
  for (const AotiScope* scope = innermost_scope; scope != nullptr; scope = scope->outer) {
    if (scope->settings.num_threads != 0) return scope->settings.num_threads;
  }
  return 0;
}

}  // namespace aoti::observe
