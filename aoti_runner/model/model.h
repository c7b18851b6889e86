#pragma once

#include <aoti/c/model.h>

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "aoti_runner/inputs/call_inputs.h"
#include "aoti_runner/model/attachments.h"
#include "aoti_runner/model/instance.h"
#include "aoti_runner/model/instance_pool.h"
#include "aoti_runner/model/meter.h"
#include "aoti_runner/model/program.h"
#include "aoti_runner/model/public_signature.h"
#include "aoti_runner/observe/observation.h"
#include "aoti_runner/options/options.h"
#include "aoti_runner/weights/weight_index.h"
#include "aoti_shim/cpu/random/generator.h"
#include "aoti_shim/tuning/choice_table.h"
#include "formats/package/compiled_model.h"

namespace aoti::runner {

// A loaded model; <aoti/c/model.h> and <aoti/c/weights.h> give its contract.
class Model {
 public:
  // Throws one error with every reason why the model cannot load, before any of
  // its code runs.
  Model(const formats::CompiledModel& compiled, const LoadSettings& settings);

  const AotiSignature& signature() const { return public_signature_.get(); }
  const Attachments& attachments() const { return attachments_; }
  const WeightIndex& weight_index() const { return weight_index_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  const shim::tuning::ChoiceTable* tuning() const { return tuning_.get(); }
  Meter& meter() { return meter_; }
  const Meter& meter() const { return meter_; }

  // `outputs` arrive null, and are so after a failure. Safe from many threads.
  void Run(const RunSettings& settings, DLPackInputs inputs,
           std::span<DLManagedTensorVersioned*> outputs);

  // These too are safe from many threads, and beside runs.
  bool WeightHasValue(size_t index) const;
  std::vector<shim::Tensor> ReadWeights(std::span<const char* const> names);
  void UpdateWeights(const WeightUpdate& update);
  void ReleaseIdleMemory() noexcept { instances_.ReleaseIdleMemory(); }

 private:
  struct Loaded;

  Model(const formats::CompiledModel& compiled, const LoadSettings& settings, Loaded loaded);

  void RunObserved(RunSettings settings, DLPackInputs inputs,
                   std::span<DLManagedTensorVersioned*> outputs);
  void RunOn(Instance& instance, const RunSettings& settings, DLPackInputs inputs,
             std::span<DLManagedTensorVersioned*> outputs);
  void RunOnGpu(Instance& instance, const RunSettings& settings, DLPackInputs inputs,
                std::span<DLManagedTensorVersioned*> outputs);
  // With the model's device and the run's stream current.
  void RunHere(Instance& instance, const RunSettings& settings, DLPackInputs inputs,
               std::span<DLManagedTensorVersioned*> outputs, bool as_graph);

  std::vector<std::string> warnings_;
  std::unique_ptr<shim::tuning::ChoiceTable> tuning_;  // Null where the heuristics decide.
  std::shared_ptr<const Program> program_;
  Attachments attachments_;
  PublicSignature public_signature_;
  WeightIndex weight_index_;
  InstancePool instances_;
  std::mutex update_mutex_;
  // Set if runs on a GPU write to the weights. They take turns, but each may be on another stream.
  std::unique_ptr<shim::cuda::Fence> last_gpu_run_;
  shim::cpu::Generator generator_;
  observe::Observation observation_;
  bool is_observed_;  // Whether it is on, in a form that is quick to read.
  Meter meter_;
};

}  // namespace aoti::runner
