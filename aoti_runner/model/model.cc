#include "aoti_runner/model/model.h"

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "abi_check/model/kernel_libraries.h"
#include "aoti_runner/model/admission.h"
#include "aoti_runner/model/handle_array.h"
#include "aoti_runner/model/tuning.h"
#include "aoti_runner/observe/observed_run.h"
#include "aoti_runner/weights/weight_access.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/dlpack.h"
#include "aoti_shim/cuda/client.h"
#include "aoti_shim/threads/parallel.h"
#include "base/fail.h"
#include "base/ledger.h"
#include "base/sized_struct.h"

namespace aoti::runner {
namespace {

using timing::Phase;

// Weights that the model writes to get one instance, so their runs take turns.
size_t InstanceLimit(const Weights& weights, const LoadSettings& settings) {
  if (weights.is_mutable()) return 1;
  return settings.max_instances != 0 ? settings.max_instances : InstancePool::DefaultLimit();
}

CallInterface ReadMatchingInterface(Instance& instance, const formats::CompiledModel& compiled) {
  CallInterface interface = instance.ReadInterface();
  if (compiled.source && (compiled.source->argument_names != interface.argument_names ||
                          compiled.source->output_count != interface.num_outputs)) {
    Fail(ErrorCode::kBadFormat, "the packaged source is not that of the packaged library");
  }
  return interface;
}

// An output that views an input or a weight is copied: that memory is not the
// caller's to keep or to change.
void ExportOutputs(std::span<const AtenTensorHandle> handles,
                   std::span<DLManagedTensorVersioned*> outputs) {
  size_t exported = 0;
  try {
    for (; exported < handles.size(); ++exported) {
      if (handles[exported] == nullptr) continue;  // The model returned None.
      const shim::Tensor& tensor = shim::Slot(handles[exported]);
      if (!tensor.defined()) continue;
      const bool owned = tensor.storage().kind() == shim::StorageKind::kOwned;
      outputs[exported] = shim::ExportToDLPack(owned ? tensor : shim::Clone(tensor));
    }
  } catch (...) {
    for (DLManagedTensorVersioned*& output : outputs.first(exported)) {
      if (output != nullptr) output->deleter(output);
      output = nullptr;
    }
    RethrowWithContext(Concat("output ", exported));
  }
}

void RunBoundInputs(Instance& instance, std::span<DLManagedTensorVersioned*> outputs,
                    bool as_graph) {
  const CallInputs& inputs = instance.inputs();
  const HandleArray output_handles(outputs.size());
  if (as_graph) {
    instance.gpu().graph.Run(instance, output_handles.span());
  } else {
    const HandleArray input_handles(inputs.size());
    inputs.NewHandles(input_handles.span());
    instance.Run(input_handles.span(), output_handles.span(), inputs.symbols());
  }
  inputs.WriteBack();
  ExportOutputs(output_handles.span(), outputs);
}

// Only the model's own checks can tell whether it was compiled for permuted inputs. Some of them
// come after it has begun to write, so a refused attempt is undone.
[[gnu::noinline]] void RunInEitherLayout(Instance& instance, const Weights& weights,
                                         std::span<DLManagedTensorVersioned*> outputs) {
  std::vector<std::pair<shim::Tensor, shim::Tensor>> state;
  for (const Weight& weight : weights.list) {
    if (weight.value.defined() && !weight.value.is_constant()) {
      state.emplace_back(weight.value, shim::CloneWithStrides(weight.value));
    }
  }
  try {
    return RunBoundInputs(instance, outputs, /*as_graph=*/false);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalidArgument) throw;
  }
  for (const auto& [weight, before] : state) shim::CopyElements(weight, before);
  instance.inputs().MakeContiguous();
  RunBoundInputs(instance, outputs, /*as_graph=*/false);
}

observe::Observation ObservationOf(const LoadSettings& settings) {
  observe::Observation observation = observe::Observation::FromEnvironment(settings.observe);
  observation.Apply(settings.observe);
  return observation;
}

}  // namespace

// The first instance, and what it was made from.
struct Model::Loaded {
  Loaded(const formats::CompiledModel& compiled, const LoadSettings& settings) {
    const Device device = RequireLoadable(compiled, settings);
    const timing::Region linking(Phase::kLink);
    check::LoadKernelLibraries(compiled);
    weights = std::make_shared<Weights>(compiled, device, settings.precision);
    program =
        std::make_shared<const Program>(compiled, settings, device, weights->packaged->bytes());
    instance = std::make_unique<Instance>(*program, *weights);
    if (weights->list.empty()) weights->list = instance->TakeDiscoveredWeights();
    const shim::ThreadCountScope threads(program->num_threads);
    weights->Prepare();
  }

  std::shared_ptr<Weights> weights;
  std::shared_ptr<const Program> program;  // Shared, to outlive `instance` if the load fails.
  std::unique_ptr<Instance> instance;
};

Model::Model(const formats::CompiledModel& compiled, const LoadSettings& settings)
    : Model(compiled, settings, Loaded(compiled, settings)) {
  if (settings.seed) generator_.Seed(*settings.seed);
  if (settings.weights.values.empty()) return;
  const timing::Region copying(Phase::kRead);
  UpdateWeights(settings.weights);
}

Model::Model(const formats::CompiledModel& compiled, const LoadSettings& settings, Loaded loaded)
    : tuning_(LoadTuning(settings, warnings_)),
      program_(loaded.program),
      attachments_(compiled.files),
      public_signature_(ReadMatchingInterface(*loaded.instance, compiled), compiled,
                        DescribeMissingSignature(compiled, settings), program_->device),
      weight_index_(*loaded.weights, compiled.contract ? &compiled.contract->weights : nullptr),
      instances_(*program_, loaded.weights, std::move(loaded.instance),
                 InstanceLimit(*loaded.weights, settings)),
      observation_(ObservationOf(settings)),
      is_observed_(observation_.is_on()),
      meter_(settings.label, instances_) {
  if (settings.precision != shim::Precision::kExact && !loaded.weights->MayRoundAny()) {
    warnings_.emplace_back(
        "the precision has no effect: the model gives no large constant weight with more bits than "
        "that to a matrix product");
  }
  if (program_->gpu && loaded.weights->is_mutable()) {
    last_gpu_run_ = shim::cuda::DeviceGuard(program_->device.index).library().NewFence();
  }
}

bool Model::WeightHasValue(size_t index) const {
  const WeightIndex::Entry* entry = weight_index_.At(index);
  return entry != nullptr && instances_.weights()->list[entry->positions.front()].value.defined();
}

std::vector<shim::Tensor> Model::ReadWeights(std::span<const char* const> names) {
  // Only runs write to weights, and a custom op that asks has its run's turn already.
  std::optional<InstancePool::Lease> turn;
  if (instances_.weights()->is_mutable() && instances_.HeldByThisThread() == 0) {
    turn.emplace(instances_);
  }
  const shim::ThreadCountScope threads(program_->num_threads);
  return CopyWeights(*instances_.weights(), weight_index_, names);
}

void Model::UpdateWeights(const WeightUpdate& update) {
  const std::scoped_lock lock(update_mutex_);
  const shim::ThreadCountScope threads(program_->num_threads);
  std::shared_ptr<const Weights> next = ApplyUpdate(*instances_.weights(), weight_index_, update);
  if (next != nullptr) instances_.Replace(std::move(next));
}

// Inline in Run, where a call would show.
[[gnu::always_inline]] inline void Model::RunHere(Instance& instance, const RunSettings& settings,
                                                  DLPackInputs inputs,
                                                  std::span<DLManagedTensorVersioned*> outputs,
                                                  bool as_graph) {
  if (outputs.size() != signature().num_outputs) {
    Fail(ErrorCode::kInvalidArgument, "the model has ", signature().num_outputs,
         " outputs, but there is room for ", outputs.size());
  }
  const shim::MemoryPool::Scope pool_scope(instance.pool());
  const shim::ThreadCountScope threads(settings.num_threads != 0 ? settings.num_threads
                                                                 : program_->num_threads);
  const shim::tuning::Chooser::Scope chooser(settings.chooser != nullptr ? settings.chooser
                                                                         : tuning_.get());
  const std::unique_ptr<CallInputs, decltype([](CallInputs* bound) { bound->Clear(); })> release(
      &instance.inputs());
  instance.inputs().Bind(inputs, public_signature_.input_names());
  const shim::cpu::Generator::Scope generator_scope(generator_, settings.seed);
  if (instance.inputs().has_doubtful_strides()) [[unlikely]]
    return RunInEitherLayout(instance, *instances_.weights(), outputs);
  RunBoundInputs(instance, outputs, as_graph);
}

[[gnu::noinline]] void Model::RunOnGpu(Instance& instance, const RunSettings& settings,
                                       DLPackInputs inputs,
                                       std::span<DLManagedTensorVersioned*> outputs) {
  // A replay calls no operator, so an observer would see none.
  const bool as_graph = program_->gpu->replays_graph() && shim::OpWatcher::Current() == nullptr;
  const auto run = [&] {
    std::optional<shim::cuda::InTurn> turn;
    if (last_gpu_run_) turn.emplace(*last_gpu_run_);
    RunHere(instance, settings, inputs, outputs, as_graph);
  };
  program_->gpu->Enter(settings.stream, instance.gpu().kernels, std::cref(run));
}

[[gnu::always_inline]] inline void Model::RunOn(Instance& instance, const RunSettings& settings,
                                                DLPackInputs inputs,
                                                std::span<DLManagedTensorVersioned*> outputs) {
  if (program_->gpu) return RunOnGpu(instance, settings, inputs, outputs);
  if (settings.stream != nullptr) Fail(ErrorCode::kInvalidArgument, "a CPU model takes no stream");
  RunHere(instance, settings, inputs, outputs, /*as_graph=*/false);
}

void Model::Run(const RunSettings& settings, DLPackInputs inputs,
                std::span<DLManagedTensorVersioned*> outputs) {
  const bool is_special = is_observed_ || settings.observe != nullptr ||
                          settings.timing != nullptr || observe::innermost_scope != nullptr ||
                          timing::Ledger::Current() != nullptr;
  if (timing::kObservable && is_special) [[unlikely]]
    return RunObserved(settings, inputs, outputs);
  const InstancePool::Lease instance(instances_);
  instance.runs().Count([&] { RunOn(*instance, settings, inputs, outputs); });
}

[[gnu::noinline]] void Model::RunObserved(RunSettings settings, DLPackInputs inputs,
                                          std::span<DLManagedTensorVersioned*> outputs) {
  WriteSizedStruct(settings.timing, {});
  observe::Observation observation = observation_;
  observation.ApplyScopes();
  observation.Apply(ReadOptions(settings.observe));
  observation.timed |= settings.timing != nullptr;
  if (settings.num_threads == 0) settings.num_threads = observe::ScopedThreadCount();

  observe::ObservedRun observed(observation, meter_.label(),
                                settings.chooser != nullptr ? settings.chooser : tuning_.get(),
                                settings.stream);
  const InstancePool::Lease instance(instances_);
  const auto run = [&](shim::tuning::Chooser* chooser) {
    const timing::Region handling_tensors(Phase::kIo);
    settings.chooser = chooser;
    RunOn(*instance, settings, inputs, outputs);
  };
  const auto book_time = [&] {
    if (!observed.ledger().enabled()) return;
    meter_.AddTimedRun(observed.ledger());
    WriteSizedStruct(settings.timing, observe::ToC(observed.ledger().times()));
  };
  try {
    instance.runs().Count([&] { observed.Observe(run, outputs); });
  } catch (...) {
    book_time();
    throw;
  }
  book_time();
}

}  // namespace aoti::runner
