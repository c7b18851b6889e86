/// @file
/// Looks inside runs: RAII over <aoti/c/observe.h>, which gives the contracts.
/// Failures throw aoti::Error.
///
///     aoti::Observer trace = aoti::Observer::Trace("run.log");
///     aoti::Scope scope(trace);
///     model.Run(inputs);
#pragma once

#include <aoti/c/observe.h>
#include <aoti/counters.h>
#include <aoti/model.h>
#include <aoti/span.h>
#include <aoti/tensor.h>

#include <cstdint>
#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace aoti {

/// The tensors among `values`, those in lists included. They borrow from the values.
inline std::vector<TensorView> TensorsOf(Span<AotiValue> values) {
  std::vector<TensorView> tensors;
  for (const AotiValue& value : values) {
    if (value.kind == AOTI_VALUE_TENSOR) {
      tensors.emplace_back(value.as.tensor->dl_tensor, value.as.tensor->flags);
    } else if (value.kind == AOTI_VALUE_LIST) {
      const std::vector<TensorView> items = TensorsOf({value.as.items, value.size});
      tensors.insert(tensors.end(), items.begin(), items.end());
    }
  }
  return tensors;
}

/// The arguments of `op`, borrowed for the callback.
inline Span<AotiValue> ArgumentsOf(const AotiOpEvent& op) {
  return {op.arguments, op.num_arguments};
}
/// The results of `op`, borrowed for the callback.
inline Span<AotiValue> ResultsOf(const AotiOpEvent& op) { return {op.results, op.num_results}; }

/// See AotiObserverDefinition. Any may be empty. One fails the run by throwing.
struct ObserverCallbacks {
  std::function<void(const AotiRunEvent&)> before_run;
  std::function<void(const AotiOpEvent&)> before_op;
  std::function<void(const AotiOpEvent&)> after_op;
  std::function<void(const AotiRunEvent&)> after_run;
};

namespace detail {

// The text of the exception being handled, valid until this thread's next call.
inline const char* KeepCurrentMessage() noexcept {
  thread_local std::string message;
  try {
    try {
      throw;
    } catch (const std::exception& error) {
      return message.assign(error.what()).c_str();
    }
  } catch (...) {
    return "it threw an exception";
  }
}

template <auto kCallback, typename Event>
const char* CallObserver(void* state, const Event* event) noexcept {
  try {
    if (const auto& callback = static_cast<ObserverCallbacks*>(state)->*kCallback) callback(*event);
    return nullptr;
  } catch (...) {
    return KeepCurrentMessage();
  }
}

}  // namespace detail

/// Looks inside runs. One may serve any number of models and threads, and those that have it keep
/// it alive. A `filter` is as for aoti_observer_create; an empty one admits every operator.
class Observer {
 public:
  /// Keeps `callbacks`, and calls them for the operators that `filter` admits.
  explicit Observer(ObserverCallbacks callbacks, const std::string& filter = "") {
    AotiObserverDefinition definition{};
    definition.struct_size = sizeof(definition);
    definition.before_run = detail::CallObserver<&ObserverCallbacks::before_run, AotiRunEvent>;
    definition.before_op = detail::CallObserver<&ObserverCallbacks::before_op, AotiOpEvent>;
    definition.after_op = detail::CallObserver<&ObserverCallbacks::after_op, AotiOpEvent>;
    definition.after_run = detail::CallObserver<&ObserverCallbacks::after_run, AotiRunEvent>;
    definition.state = new ObserverCallbacks(std::move(callbacks));
    definition.destroy_state = [](void* state) { delete static_cast<ObserverCallbacks*>(state); };
    *this = Create(aoti_observer_create, &definition, filter.c_str());
  }

  /// Writes a line for each call to `path`, or to standard error if that is empty.
  static Observer Trace(const std::string& path = "", const std::string& filter = "") {
    return Create(aoti_observer_create_trace, detail::NullIfEmpty(path), filter.c_str());
  }
  /// See aoti_observer_create_nan_check.
  static Observer NanCheck(const std::string& filter = "") {
    return Create(aoti_observer_create_nan_check, filter.c_str());
  }
  /// Saves tensors in `folder`; see aoti_observer_create_dump.
  static Observer Dump(const std::string& folder, const std::string& filter = "") {
    return Create(aoti_observer_create_dump, folder.c_str(), filter.c_str());
  }
  /// Records to `path`; see aoti_observer_create_recorder.
  static Observer Recorder(const std::string& path, const std::string& filter = "") {
    return Create(aoti_observer_create_recorder, path.c_str(), filter.c_str());
  }
  /// Sums the time of each operator. Finishing writes a Chrome trace to `path`, if there is one.
  static Observer Profile(const std::string& path = "") {
    return Create(aoti_observer_create_profile, detail::NullIfEmpty(path));
  }

  /// Returns the report, as JSON; see aoti_observer_finish.
  std::string Finish() const {
    char* report = nullptr;
    ThrowIfError(aoti_observer_finish(observer_.get(), &report));
    return detail::TakeString(report);
  }

  /// The C handle, which this object still owns.
  AotiObserver* get() const noexcept { return observer_.get(); }

 private:
  struct Release {
    void operator()(AotiObserver* observer) const noexcept { aoti_observer_release(observer); }
  };

  explicit Observer(AotiObserver* observer) noexcept : observer_(observer) {}

  template <typename Function, typename... Arguments>
  static Observer Create(Function create, Arguments... arguments) {
    AotiObserver* observer = nullptr;
    ThrowIfError(create(arguments..., &observer));
    return Observer(observer);
  }

  std::unique_ptr<AotiObserver, Release> observer_;
};

/// See AotiScopeOptions.
struct ScopeOptions {
  int32_t num_threads = 0;
  ObserveOptions observe;
};

/// Applies to each run that this thread makes while it exists.
class Scope {
 public:
  /// Applies `options`. Destroy it on the thread that made it.
  explicit Scope(const ScopeOptions& options) {
    const AotiObserveOptions observe = detail::ToC(options.observe);
    const AotiScopeOptions c_options{sizeof(c_options), options.num_threads, 0, &observe};
    ThrowIfError(aoti_scope_begin(&c_options, &scope_));
  }
  /// Only adds an observer.
  explicit Scope(const Observer& observer) : Scope(Adding(observer)) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;
  ~Scope() { aoti_error_release(aoti_scope_end(scope_)); }

 private:
  static ScopeOptions Adding(const Observer& observer) {
    ScopeOptions options;
    options.observe.observers.push_back(observer.get());
    return options;
  }

  AotiScope* scope_ = nullptr;
};

}  // namespace aoti
