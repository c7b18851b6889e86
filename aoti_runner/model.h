#pragma once

#include <aoti/c/model.h>

#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "aoti_runner/call_inputs.h"
#include "aoti_runner/instance.h"
#include "aoti_runner/options.h"
#include "aoti_runner/program.h"
#include "aoti_runner/public_signature.h"
#include "aoti_shim/cpu/random/generator.h"
#include "schemas/compiled_model.h"

namespace aoti::runner {

// A loaded model; <aoti/c/model.h> gives its contract.
class Model {
 public:
  // Throws one error with every reason why the model cannot load, before any of
  // its code runs.
  Model(const schemas::CompiledModel& compiled, const LoadSettings& settings);

  const AotiSignature& signature() const { return public_signature_.get(); }
  const std::vector<NamedWeight>& weights() const { return instance_.weights(); }

  // `outputs` arrive null, and are so after a failure. Concurrent calls take turns.
  void Run(const RunSettings& settings, DLPackInputs inputs,
           std::span<DLManagedTensorVersioned*> outputs);

 private:
  void RunBoundInputs(std::span<DLManagedTensorVersioned*> outputs);

  int num_threads_;
  std::optional<schemas::Signature> signature_;
  Program program_;
  Instance instance_;
  PublicSignature public_signature_;
  std::mutex mutex_;  // Guards `instance_` and what follows.
  CallInputs inputs_;
  shim::cpu::Generator generator_;
};

// What AotiSignature.incomplete_reason says for a model without a signature.
std::string DescribeMissingSignature(const schemas::CompiledModel& compiled,
                                     const LoadSettings& settings);

}  // namespace aoti::runner
