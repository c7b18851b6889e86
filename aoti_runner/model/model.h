#pragma once

#include <aoti/c/model.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "aoti_runner/inputs/call_inputs.h"
#include "aoti_runner/model/instance.h"
#include "aoti_runner/model/instance_pool.h"
#include "aoti_runner/model/lost_writes.h"
#include "aoti_runner/model/meter.h"
#include "aoti_runner/model/program.h"
#include "aoti_runner/model/public_signature.h"
#include "aoti_runner/model/state.h"
#include "aoti_runner/model/state_view.h"
#include "aoti_runner/observe/observation.h"
#include "aoti_runner/options/options.h"
#include "aoti_shim/tuning/choice_table.h"
#include "formats/package/compiled_model.h"

namespace aoti::runner {

// One model of a LoadedPackage; <aoti/c/model.h> gives its contract.
class Model {
 public:
  // What the package has made for it.
  struct Parts {
    std::string label;
    std::shared_ptr<Program> program;  // Shared, to outlive `instance` if the load fails.
    std::unique_ptr<Instance> instance;
  };
  // What it has in common with the package's other models. The references outlive it.
  struct Common {
    std::shared_ptr<const Weights> weights;
    State& plain_state;  // For runs outside any session.
    shim::tuning::ChoiceTable* tuning;
  };

  Model(const formats::CompiledModel& compiled, const LoadSettings& settings, Parts parts,
        const Common& common, StateView state);

  const std::string& name() const { return name_; }
  const AotiSignature& signature() const { return public_signature_.get(); }
  // Sorted by key.
  const std::vector<std::pair<std::string, std::string>>& metadata() const { return metadata_; }
  const shim::tuning::ChoiceTable* tuning() const { return tuning_; }
  InstancePool& instances() { return instances_; }
  const InstancePool& instances() const { return instances_; }
  Meter& meter() { return meter_; }

  // `outputs` arrive null, and are so after a failure. Safe from many threads.
  void Run(const RunSettings& settings, DLPackInputs inputs,
           std::span<DLManagedTensorVersioned*> outputs);

 private:
  State& StateOf(const RunSettings& settings) const {
    return settings.session != nullptr ? *settings.session : plain_state_;
  }
  // Waits for the run's turn and for an instance, and calls `run` with that.
  template <typename Body>
  void WithInstance(const RunSettings& settings, const Body& run);
  void RunObserved(RunSettings settings, DLPackInputs inputs,
                   std::span<DLManagedTensorVersioned*> outputs);
  void RunOn(Instance& instance, const RunSettings& settings, DLPackInputs inputs,
             std::span<DLManagedTensorVersioned*> outputs);
  void RunOnGpu(Instance& instance, const RunSettings& settings, DLPackInputs inputs,
                std::span<DLManagedTensorVersioned*> outputs);
  // With the model's device and the run's stream current.
  void RunHere(Instance& instance, const RunSettings& settings, DLPackInputs inputs,
               std::span<DLManagedTensorVersioned*> outputs, bool as_graph);
  // With the inputs bound.
  void RunOnState(Instance& instance, const RunSettings& settings,
                  std::span<DLManagedTensorVersioned*> outputs, bool as_graph);

  std::string name_;
  std::shared_ptr<const Program> program_;
  std::vector<std::pair<std::string, std::string>> metadata_;
  PublicSignature public_signature_;
  StateView state_;
  LostWrites lost_writes_;
  State& plain_state_;
  shim::tuning::ChoiceTable* tuning_;  // Null where the heuristics decide.
  InstancePool instances_;
  observe::Observation observation_;
  bool is_observed_;  // Whether it is on, in a form that is quick to read.
  Meter meter_;
};

}  // namespace aoti::runner
