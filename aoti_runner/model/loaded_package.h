#pragma once

#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "aoti_runner/model/attachments.h"
#include "aoti_runner/model/model.h"
#include "aoti_runner/model/state.h"
#include "aoti_runner/options/options.h"
#include "aoti_runner/weights/weight_index.h"
#include "aoti_shim/tuning/choice_table.h"
#include "formats/package/compiled_model.h"

namespace aoti::runner {

// Models that were loaded together, and so share their weights and their state. A model that is
// loaded by itself is a package of one. Any thread may use it, also beside runs.
class LoadedPackage {
 public:
  // Throws one error with every reason why a model cannot load, before any code runs.
  LoadedPackage(std::span<const formats::CompiledModel> compiled, const LoadSettings& settings);

  std::span<const std::unique_ptr<Model>> models() const { return models_; }
  // Throws kNotFound, with the list of names.
  Model& Find(std::string_view name) const;

  const Attachments& attachments() const { return attachments_; }
  const std::vector<std::string>& warnings() const { return warnings_; }
  const WeightIndex& weight_index() const { return *weight_index_; }

  // The generation that the next run gets.
  std::shared_ptr<const Weights> weights() const { return models_.front()->instances().weights(); }
  bool WeightHasValue(size_t index) const;
  std::vector<shim::Tensor> ReadWeights(std::span<const char* const> names);
  void UpdateWeights(const WeightUpdate& update);

  // Throws if its state cannot be copied.
  void RequireSessions() const;
  const std::optional<uint64_t>& seed() const { return seed_; }
  // Of its models' names and kernels.
  uint32_t code_checksum() const { return code_checksum_; }
  // The GPU that any state is on.
  const std::optional<Device>& state_gpu() const { return state_gpu_; }

 private:
  std::vector<std::string> warnings_;
  std::unique_ptr<shim::tuning::ChoiceTable> tuning_;
  Attachments attachments_;
  int num_threads_;
  std::optional<uint64_t> seed_;
  uint32_t code_checksum_ = 0;
  std::string hidden_state_reason_;
  bool has_state_ = false;
  std::optional<Device> state_gpu_;
  State plain_state_;
  std::optional<WeightIndex> weight_index_;
  std::mutex update_mutex_;
  std::vector<std::unique_ptr<Model>> models_;
};

}  // namespace aoti::runner
