// <aoti/c/observe.h>, over the observers and scopes.

#include <aoti/c/observe.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "aoti_runner/c_api/c_error.h"
#include "aoti_runner/observe/observation.h"
#include "aoti_runner/observe/tools.h"
#include "aoti_runner/options/options.h"
#include "base/sized_struct.h"

using aoti::observe::Observer;
using aoti::observe::OpFilter;
using aoti::runner::CatchErrors;
using aoti::runner::Required;
using aoti::runner::TextOrEmpty;

namespace {

// Holds the definition's state, which may be null and still want destroying.
class State {
 public:
  explicit State(const AotiObserverDefinition* definition) noexcept {
    constexpr size_t kEnd = offsetof(AotiObserverDefinition, destroy_state) + sizeof(destroy_);
    if (definition == nullptr || definition->struct_size < kEnd) return;
    state_ = definition->state;
    destroy_ = definition->destroy_state;
  }
  State(State&& other) noexcept
      : state_(other.state_), destroy_(std::exchange(other.destroy_, nullptr)) {}
  ~State() {
    if (destroy_ != nullptr) destroy_(state_);
  }

 private:
  void* state_ = nullptr;
  void (*destroy_)(void*) = nullptr;
};

class CallbackObserver final : public Observer {
 public:
  CallbackObserver(const AotiObserverDefinition& definition, State state, OpFilter filter)
      : Observer(std::move(filter)), definition_(definition), state_(std::move(state)) {}

  void BeforeRun(const AotiRunEvent& run) override { Call(definition_.before_run, run); }
  void BeforeOp(const AotiOpEvent& op) override { Call(definition_.before_op, op); }
  void AfterOp(const AotiOpEvent& op) override { Call(definition_.after_op, op); }
  void AfterRun(const AotiRunEvent& run) override { Call(definition_.after_run, run); }

 private:
  template <typename Event>
  void Call(const char* (*callback)(void*, const Event*), const Event& event) const {
    const char* message = callback != nullptr ? callback(definition_.state, &event) : nullptr;
    if (message != nullptr)
      aoti::Fail(aoti::ErrorCode::kModelFailed, "an observer failed: ", message);
  }

  AotiObserverDefinition definition_;
  State state_;
};

template <typename Make>
AotiError* Create(AotiObserver** observer, const Make& make) noexcept {
  return CatchErrors("", [&] {
    *Required(observer, "observer") = nullptr;
    // NOLINTNEXTLINE(bugprone-unhandled-exception-at-new): CatchErrors handles it.
    *observer = new AotiObserver{make()};
  });
}

OpFilter FilterOf(const char* patterns) { return OpFilter(TextOrEmpty(patterns)); }

std::optional<std::string> OptionalPath(const char* path) {
  return path != nullptr ? std::optional<std::string>(path) : std::nullopt;
}

}  // namespace

AotiError* aoti_observer_create(const AotiObserverDefinition* definition, const char* filter,
                                AotiObserver** observer) {
  State state(definition);  // First, as every refusal must destroy it.
  return Create(observer, [&] {
    const AotiObserverDefinition given =
        aoti::ReadSizedStruct(Required(definition, "definition"), "AotiObserverDefinition");
    return std::make_shared<CallbackObserver>(given, std::move(state), FilterOf(filter));
  });
}

AotiError* aoti_observer_create_trace(const char* path, const char* filter,
                                      AotiObserver** observer) {
  return Create(observer,
                [&] { return aoti::observe::MakeTrace(OptionalPath(path), FilterOf(filter)); });
}

AotiError* aoti_observer_create_nan_check(const char* filter, AotiObserver** observer) {
  return Create(observer, [&] { return aoti::observe::MakeNanCheck(FilterOf(filter)); });
}

AotiError* aoti_observer_create_dump(const char* folder, const char* filter,
                                     AotiObserver** observer) {
  return Create(observer, [&] {
    return aoti::observe::MakeDump(Required(folder, "folder"), FilterOf(filter));
  });
}

AotiError* aoti_observer_create_recorder(const char* path, const char* filter,
                                         AotiObserver** observer) {
  return Create(observer, [&] {
    return aoti::observe::MakeRecorder(Required(path, "path"), FilterOf(filter));
  });
}

AotiError* aoti_observer_create_profile(const char* path, AotiObserver** observer) {
  return Create(observer, [&] { return aoti::observe::MakeProfile(OptionalPath(path)); });
}

AotiError* aoti_observer_finish(AotiObserver* observer, char** report) {
  return CatchErrors("", [&] {
    if (report != nullptr) *report = nullptr;
    const std::string json = Required(observer, "observer")->observer->Finish();
    if (report != nullptr) *report = aoti::runner::NewCString(json);
  });
}

void aoti_observer_release(AotiObserver* observer) { delete observer; }

AotiError* aoti_scope_begin(const AotiScopeOptions* options, AotiScope** scope) {
  return CatchErrors("", [&] {
    *Required(scope, "scope") = nullptr;
    *scope = aoti::observe::BeginScope(aoti::runner::ReadOptions(options));
  });
}

AotiError* aoti_scope_end(AotiScope* scope) {
  return CatchErrors("", [&] {
    if (scope != nullptr) aoti::observe::EndScope(scope);
  });
}
