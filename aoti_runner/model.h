#pragma once

#include <aoti/c/model.h>

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "aoti_runner/call_inputs.h"
#include "aoti_runner/generation.h"
#include "aoti_runner/instance.h"
#include "aoti_runner/options.h"
#include "aoti_runner/public_signature.h"
#include "aoti_shim/cpu/random/generator.h"
#include "aoti_shim/tuning/choice_table.h"
#include "schemas/compiled_model.h"

namespace aoti::runner {

// A loaded model; <aoti/c/model.h> gives its contract.
class Model {
 public:
  // Throws one error with every reason why the model cannot load, before any of
  // its code runs.
  Model(const schemas::CompiledModel& compiled, const LoadSettings& settings);

  const AotiSignature& signature() const { return public_signature_.get(); }
  std::vector<NamedWeight> weights() const;
  const std::vector<std::string>& warnings() const { return warnings_; }
  const shim::tuning::ChoiceTable* tuning() const { return tuning_.get(); }

  // `outputs` arrive null, and are so after a failure. Safe from many threads.
  void Run(const RunSettings& settings, DLPackInputs inputs,
           std::span<DLManagedTensorVersioned*> outputs);

 private:
  int num_threads_;
  std::vector<std::string> warnings_;
  std::unique_ptr<shim::tuning::ChoiceTable> tuning_;  // Null where the heuristics decide.
  std::shared_ptr<Generation> generation_;
  PublicSignature public_signature_;
  shim::cpu::Generator generator_;
};

// What AotiSignature.incomplete_reason says for a model without a signature.
std::string DescribeMissingSignature(const schemas::CompiledModel& compiled,
                                     const LoadSettings& settings);

}  // namespace aoti::runner
