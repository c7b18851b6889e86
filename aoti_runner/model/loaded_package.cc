#include "aoti_runner/model/loaded_package.h"

#include <libdeflate.h>

#include <algorithm>
#include <utility>

#include "abi_check/model/kernel_libraries.h"
#include "aoti_runner/model/admission.h"
#include "aoti_runner/model/tuning.h"
#include "aoti_runner/weights/weight_access.h"
#include "aoti_runner/weights/weight_loader.h"
#include "aoti_shim/cuda/client.h"
#include "aoti_shim/threads/parallel.h"
#include "base/fail.h"
#include "base/ledger.h"
#include "formats/package/state_plan.h"

namespace aoti::runner {
namespace {

using formats::CompiledModel;

// Calls `step` with the number of each model. Where there are several, an error names the one.
void ForEach(std::span<const CompiledModel> models, FunctionRef<void(size_t)> step) {
  for (size_t i = 0; i < models.size(); ++i) {
    try {
      step(i);
    } catch (const Error&) {
      if (models.size() == 1) throw;
      RethrowWithContext(Concat("model ", models[i].files.name));
    }
  }
}

formats::StatePlan RequireSharedState(std::span<const CompiledModel> models) {
  formats::StatePlan plan = formats::PlanState(models);
  if (plan.obstacles.empty()) return plan;
  Fail(ErrorCode::kUnsupported, "its models cannot share their state:\n  - ",
       Join(plan.obstacles, "\n  - "));
}

Model::Parts MakeParts(const CompiledModel& compiled, const formats::ModelState& state,
                       const LoadSettings& settings, Device device, WeightLoader& loader) {
  check::LoadKernelLibraries(compiled);
  Model::Parts parts{settings.label, std::make_shared<Program>(compiled, state, settings, device)};
  loader.Begin(compiled, device, parts.program->packaged_weights);
  parts.instance = std::make_unique<Instance>(*parts.program, loader);
  parts.program->weights = loader.End(parts.instance->WeightNames());
  return parts;
}

}  // namespace

LoadedPackage::LoadedPackage(std::span<const CompiledModel> compiled, const LoadSettings& settings)
    : attachments_(compiled.front().files.extra_files),
      num_threads_(settings.num_threads),
      seed_(settings.seed) {
  std::vector<Device> devices;
  ForEach(compiled, [&](size_t i) { devices.push_back(RequireLoadable(compiled[i], settings)); });
  const formats::StatePlan plan = RequireSharedState(compiled);
  tuning_ = LoadTuning(settings, warnings_);

  const timing::Region linking(timing::Phase::kLink);
  const shim::ThreadCountScope threads(num_threads_);
  WeightLoader loader(plan, settings.precision);
  std::vector<Model::Parts> parts;
  std::vector<WeightRange> ranges;
  ForEach(compiled, [&](size_t i) {
    parts.push_back(MakeParts(compiled[i], plan.models[i], settings, devices[i], loader));
    ranges.push_back(parts.back().program->weights);
  });
  std::shared_ptr<const Weights> weights = loader.Finish();
  ForEach(compiled, [&](size_t i) { parts[i].instance->FoldConstants(); });
  weights->Prepare();
  weight_index_.emplace(*weights, compiled);

  ForEach(compiled, [&](size_t i) {
    const std::string& name = compiled[i].files.name;
    if (compiled.size() > 1) parts[i].label += ':' + name;
    StateView state(plan, i, *weights, ranges);
    has_state_ |= !state.is_empty();
    if (state.is_hidden()) hidden_state_reason_ = plan.models[i].hidden_reason;
    if (!state.is_empty() && parts[i].program->gpu) state_gpu_ = devices[i];
    const std::string code = Concat(name, ' ', compiled[i].kernel_checksum, '\n');
    code_checksum_ = libdeflate_crc32(code_checksum_, code.data(), code.size());
    models_.push_back(std::make_unique<Model>(compiled[i], settings, std::move(parts[i]),
                                              Model::Common{weights, plain_state_, tuning_.get()},
                                              std::move(state)));
  });
  if (settings.precision != shim::Precision::kExact && !weights->MayRoundAny()) {
    warnings_.emplace_back(
        "the precision has no effect: the model gives no large constant weight with more bits than "
        "that to a matrix product");
  }
  if (state_gpu_) {
    plain_state_.last_gpu_run = shim::cuda::DeviceGuard(state_gpu_->index).library().NewFence();
  }
  if (seed_) plain_state_.generator.Seed(*seed_);
  if (settings.weights.values.empty()) return;
  weights.reset();
  const timing::Region copying(timing::Phase::kRead);
  UpdateWeights(settings.weights);
}

Model& LoadedPackage::Find(std::string_view name) const {
  std::vector<std::string_view> names;
  for (const std::unique_ptr<Model>& model : models_) {
    if (model->name() == name) return *model;
    names.push_back(model->name());
  }
  Fail(ErrorCode::kNotFound, "there is no model called \"", name,
       "\"; choose one of: ", Join(names));
}

bool LoadedPackage::WeightHasValue(size_t index) const {
  const WeightIndex::Entry* entry = weight_index_->At(index);
  return entry != nullptr && weights()->list[entry->positions.front()].value.defined();
}

std::vector<shim::Tensor> LoadedPackage::ReadWeights(std::span<const char* const> names) {
  // Only runs write to weights, and a custom op that asks has its run's turn already.
  std::optional<Turn::Hold> turn;
  if (has_state_ && !plain_state_.turn.IsHeldByThisThread()) turn.emplace(plain_state_.turn);
  const shim::ThreadCountScope threads(num_threads_);
  return CopyWeights(*weights(), *weight_index_, names);
}

void LoadedPackage::UpdateWeights(const WeightUpdate& update) {
  std::vector<InstancePool*> pools;
  pools.reserve(models_.size());
  for (const std::unique_ptr<Model>& model : models_) pools.push_back(&model->instances());
  const std::scoped_lock lock(update_mutex_);
  const shim::ThreadCountScope threads(num_threads_);
  ApplyUpdate(*weights(), *weight_index_, update, [&](const std::shared_ptr<const Weights>& next) {
    InstancePool::Replace(pools, next);
  });
}

void LoadedPackage::RequireSessions() const {
  if (hidden_state_reason_.empty()) return;
  Fail(ErrorCode::kUnsupported, "this model can have no sessions: ", hidden_state_reason_);
}

}  // namespace aoti::runner
