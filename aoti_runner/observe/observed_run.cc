#include "aoti_runner/observe/observed_run.h"

#include <algorithm>
#include <atomic>
#include <utility>

#include "base/fail.h"

namespace aoti::observe {
namespace {

using shim::tuning::Candidate;
using timing::Phase;

constinit std::atomic<uint64_t> last_run_id{0};

// Lasts as long as `failure`. Null if that is.
const char* MessageOf(const std::exception_ptr& failure) noexcept {
  try {
    if (failure) std::rethrow_exception(failure);
    return nullptr;
  } catch (const std::exception& error) {
    return error.what();
  } catch (...) {
    return "unknown exception";
  }
}

const char* NullIfEmpty(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

std::vector<AotiValue> ValuesOf(std::span<DLManagedTensorVersioned*> outputs) {
  std::vector<AotiValue> values(outputs.size());
  std::ranges::transform(outputs, values.begin(), [](DLManagedTensorVersioned* output) {
    return AotiValue{
        output != nullptr ? AOTI_VALUE_TENSOR : AOTI_VALUE_NONE, 0, {.tensor = output}};
  });
  return values;
}

}  // namespace

ObservedRun::ObservedRun(const Observation& observation, const std::string& model, Chooser* chooser,
                         void* stream)
    : observers_(observation.observers),
      chooser_(chooser),
      ledger_(observation.clock, observation.is_on()) {
  if (observers_.empty()) return;
  event_ = {sizeof(event_), model.c_str(), ++last_run_id, observation.clock.Nanoseconds(), stream};
}

template <typename Event>
void ObservedRun::Tell(void (Observer::*callback)(const Event&), const Event& event,
                       const char* op_name) {
  // What a callback does, be it a load or a run, is none of this run's work.
  const timing::Ledger unaccounted({}, /*enabled=*/false);
  // Or a callback that runs a model would be called for that run too, without end.
  AotiScope* const scopes = std::exchange(innermost_scope, nullptr);
  for (const std::shared_ptr<Observer>& observer : observers_) {
    try {
      if (op_name == nullptr || observer->filter().Admits(op_name)) (*observer.*callback)(event);
    } catch (...) {
      if (!observer_failure_) observer_failure_ = std::current_exception();
    }
  }
  innermost_scope = scopes;
}

std::exception_ptr ObservedRun::Attempt(FunctionRef<void()> work) noexcept {
  try {
    if (!observer_failure_) work();
  } catch (...) {
    if (!observer_failure_) return std::current_exception();
  }
  return observer_failure_;
}

void ObservedRun::Observe(FunctionRef<void(Chooser*)> run,
                          std::span<DLManagedTensorVersioned*> outputs) {
  std::vector<AotiValue> values;
  Tell(&Observer::BeforeRun, event_, nullptr);
  std::exception_ptr failure = Attempt([&] {
    const OpWatcher::Scope watching(ledger_.enabled() ? this : nullptr);
    run(observers_.empty() ? chooser_ : this);
    if (!observers_.empty()) values = ValuesOf(outputs);
  });

  const AotiTiming timing = ToC(ledger_.times());
  event_.timing = &timing;
  event_.error = MessageOf(failure);
  event_.outputs = values.data();
  event_.num_outputs = failure ? 0 : values.size();
  Tell(&Observer::AfterRun, event_, nullptr);
  event_ = {};

  if (!failure) failure = observer_failure_;
  if (!failure) return;
  for (DLManagedTensorVersioned*& output : outputs) {
    if (output != nullptr) output->deleter(output);
    output = nullptr;
  }
  std::rethrow_exception(failure);
}

void ObservedRun::OnOp(shim::WatchedOp& op) {
  const auto run_timed = [&op] {
    const timing::Region running(Phase::kOperators);
    op.Run();
  };
  if (observers_.empty()) return run_timed();
  if (observer_failure_) std::rethrow_exception(observer_failure_);

  const timing::Region observing(Phase::kUntimed);
  const timing::Times before = ledger_.times();
  const std::string name(op.name);
  const std::span<const AotiValue> arguments = op.Arguments();
  AotiOpEvent event = {.struct_size = sizeof(event),
                       .run = &event_,
                       .index = num_ops_++,
                       .name = name.c_str(),
                       .node = op.node,
                       .arguments = arguments.data(),
                       .num_arguments = arguments.size(),
                       .argument_names = op.argument_names,
                       .elapsed_ns = before.total(),
                       .kernels_before_ns = before[Phase::kKernels] - kernels_at_last_op_};
  kernels_at_last_op_ = before[Phase::kKernels];
  Tell(&Observer::BeforeOp, event, event.name);

  std::string kernel;
  std::string description;
  std::span<const AotiValue> results;
  const std::exception_ptr failure = Attempt([&] {
    chosen_.clear();
    run_timed();
    for (const Candidate& candidate : chosen_) {
      const char* gap = kernel.empty() ? "" : " + ";
      kernel += Concat(gap, candidate.name);
      description += Concat(gap, candidate.describe());
    }
    results = op.Results();
  });

  const AotiTiming timing = ToC(ledger_.times() - before);
  event.timing = &timing;
  event.error = MessageOf(failure);
  event.results = results.data();
  event.num_results = results.size();
  event.kernel = NullIfEmpty(kernel);
  event.kernel_description = NullIfEmpty(description);
  Tell(&Observer::AfterOp, event, event.name);
  if (failure || observer_failure_) std::rethrow_exception(failure ? failure : observer_failure_);
}

void ObservedRun::Dispatch(const shim::tuning::Site& site, FunctionRef<void(size_t)> run) {
  const auto note_and_run = [&](size_t index) {
    const Candidate& candidate = *site.candidates[index];
    if (std::ranges::count(chosen_, candidate.name, &Candidate::name) == 0) {
      chosen_.push_back(candidate);
    }
    run(index);
  };
  chooser_ != nullptr ? chooser_->Dispatch(site, note_and_run) : note_and_run(0);
}

}  // namespace aoti::observe
