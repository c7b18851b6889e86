#pragma once

#include <dlpack/dlpack.h>

#include <exception>
#include <span>
#include <string>
#include <vector>

#include "aoti_runner/observe/observation.h"
#include "aoti_shim/adapter/op_watcher.h"
#include "aoti_shim/tuning/choice.h"
#include "base/function_ref.h"
#include "base/ledger.h"

namespace aoti::observe {

// Times one run on this thread, and tells its observers of it. If the observation is not on, it
// only keeps the run's work from being taken for that of a run around it.
class ObservedRun final : private shim::OpWatcher, private shim::tuning::Chooser {
 public:
  // Borrows its arguments. `chooser` is the one that the run would have had, or null.
  ObservedRun(const Observation& observation, const std::string& model, Chooser* chooser,
              void* stream = nullptr);

  const timing::Ledger& ledger() const { return ledger_; }

  // Calls `run` with the chooser to use, between the observers' callbacks. It fills `outputs`,
  // which an observer's failure releases again. Throws the first failure of an observer, or else of
  // `run`.
  void Observe(FunctionRef<void(Chooser*)> run, std::span<DLManagedTensorVersioned*> outputs);

  bool has_observer_failed() const { return observer_failure_ != nullptr; }

 private:
  void OnOp(shim::WatchedOp& op) override;
  void Dispatch(const shim::tuning::Site& site, FunctionRef<void(size_t)> run) override;

  // Calls every observer whose filter admits `op_name`, or all for null, whichever of them fail.
  template <typename Event>
  void Tell(void (Observer::*callback)(const Event&), const Event& event, const char* op_name);
  // Runs `work` unless an observer has failed. Returns that failure, or its own, or null.
  std::exception_ptr Attempt(FunctionRef<void()> work) noexcept;

  const Observers& observers_;
  Chooser* chooser_;
  timing::Ledger ledger_;
  AotiRunEvent event_{};
  uint64_t num_ops_ = 0;
  int64_t kernels_at_last_op_ = 0;
  std::vector<shim::tuning::Candidate> chosen_;  // By the operator that is running.
  // Kept here because generated code ignores the status of some calls.
  std::exception_ptr observer_failure_;
};

}  // namespace aoti::observe
