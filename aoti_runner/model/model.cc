#include "aoti_runner/model/model.h"

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "aoti_runner/model/admission.h"
#include "aoti_runner/model/handle_array.h"
#include "aoti_runner/observe/observed_run.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/dlpack.h"
#include "aoti_shim/cuda/client.h"
#include "aoti_shim/threads/parallel.h"
#include "base/fail.h"
#include "base/ledger.h"
#include "base/newer_pytorch.h"
#include "base/sized_struct.h"

namespace aoti::runner {
namespace {

using timing::Phase;

size_t InstanceLimit(const StateView& state, const LoadSettings& settings) {
  if (state.is_hidden()) return 1;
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

// The values that some tensors had when it was made.
class Snapshot {
 public:
  explicit Snapshot(std::span<const shim::Tensor> tensors) {
    for (const shim::Tensor& each : tensors)
      saved_.emplace_back(each, shim::CloneWithStrides(each));
  }
  void Restore() const {
    for (const auto& [tensor, before] : saved_) shim::CopyElements(tensor, before);
  }

 private:
  std::vector<std::pair<shim::Tensor, shim::Tensor>> saved_;
};

// Only the model's own checks can tell whether it was compiled for permuted inputs. Some of them
// come after it has begun to write, so a refused attempt is undone.
void RunInEitherLayout(Instance& instance, std::span<const shim::Tensor> written,
                       std::span<DLManagedTensorVersioned*> outputs) {
  const Snapshot state(written);
  try {
    return RunBoundInputs(instance, outputs, /*as_graph=*/false);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kInvalidArgument) throw;
  }
  state.Restore();
  instance.inputs().MakeContiguous();
  RunBoundInputs(instance, outputs, /*as_graph=*/false);
}

void UndoIfStopped(std::span<const shim::Tensor> written, FunctionRef<void()> run) {
  const Snapshot state(written);
  try {
    run();
  } catch (const Error& error) {
    if (error.code() == ErrorCode::kTimeout || error.code() == ErrorCode::kCancelled)
      state.Restore();
    throw;
  }
}

observe::Observation ObservationOf(const LoadSettings& settings) {
  observe::Observation observation = observe::Observation::FromEnvironment(settings.observe);
  observation.Apply(settings.observe);
  return observation;
}

}  // namespace

Model::Model(const formats::CompiledModel& compiled, const LoadSettings& settings, Parts parts,
             const Common& common, StateView state)
    : name_(compiled.files.name),
      program_(parts.program),
      metadata_(compiled.files.metadata.entries.begin(), compiled.files.metadata.entries.end()),
      public_signature_(ReadMatchingInterface(*parts.instance, compiled), compiled,
                        DescribeMissingSignature(compiled, settings), program_->device),
      state_(std::move(state)),
      lost_writes_(signature()),
      plain_state_(common.plain_state),
      tuning_(common.tuning),
      instances_(*program_, common.weights, std::move(parts.instance),
                 InstanceLimit(state_, settings)),
      observation_(ObservationOf(settings)),
      is_observed_(observation_.is_on()),
      meter_(std::move(parts.label), instances_) {}

[[gnu::noinline]] void Model::RunOnState(Instance& instance, const RunSettings& settings,
                                         std::span<DLManagedTensorVersioned*> outputs,
                                         bool as_graph) {
  State* const session = settings.session;
  if (state_.may_have_compiled_in()) state_.RequireCompiledValues(*instances_.weights(), session);
  const bool is_doubtful = instance.inputs().has_doubtful_strides();
  std::vector<shim::Tensor> written;
  if (is_doubtful) written = state_.Tensors(*instances_.weights(), session);
  const auto run_model = [&] {
    is_doubtful ? RunInEitherLayout(instance, written, outputs)
                : RunBoundInputs(instance, outputs, as_graph);
  };
  const auto run = [&] {
    lost_writes_.any() ? lost_writes_.RunOnce(instances_.weights(), run_model) : run_model();
  };
  if (session == nullptr) {
    if (!state_.writes() || !settings.stop.any()) return run();
    // Unlike a session's, this state cannot be reset, so a stop must not leave it half written.
    if (!state_.is_hidden())
      return UndoIfStopped(state_.Tensors(*instances_.weights(), nullptr), run);
    instance.set_interruption(nullptr);
    return run();
  }

  RequireWhole(*session);
  instance.RequireWeights();
  if (!instance.state_binding().is_found()) {
    Fail(ErrorCode::kUnsupported, "cannot find where the model keeps its buffers",
         kFromNewerPyTorch);
  }
  const StateBinding::Scope binding(instance.state_binding(), state_.SlotsIn(*session));
  session->is_torn = state_.writes();
  run();
  session->is_torn = false;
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
                                                                         : tuning_);
  const std::unique_ptr<CallInputs, decltype([](CallInputs* bound) { bound->Clear(); })> release(
      &instance.inputs());
  instance.inputs().Bind(inputs, public_signature_.input_names());
  const shim::cpu::Generator::Scope generator_scope(StateOf(settings).generator, settings.seed);
  if (settings.session != nullptr || !state_.is_empty() || lost_writes_.any() ||
      instance.inputs().has_doubtful_strides()) {
    return RunOnState(instance, settings, outputs, as_graph);
  }
  RunBoundInputs(instance, outputs, as_graph);
}

[[gnu::noinline]] void Model::RunOnGpu(Instance& instance, const RunSettings& settings,
                                       DLPackInputs inputs,
                                       std::span<DLManagedTensorVersioned*> outputs) {
  // A replay calls no operator, so an observer would see none. It has the addresses of one state.
  const bool as_graph = program_->gpu->replays_graph() && shim::OpWatcher::Current() == nullptr &&
                        (settings.session == nullptr || state_.is_empty());
  const auto run = [&] {
    std::optional<shim::cuda::InTurn> turn;
    const auto& last_run = StateOf(settings).last_gpu_run;
    if (last_run && !state_.is_empty()) turn.emplace(*last_run);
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

template <typename Body>
[[gnu::always_inline]] inline void Model::WithInstance(const RunSettings& settings,
                                                       const Body& run) {
  std::optional<shim::Interruption> own;
  shim::Interruption* const interruption =
      settings.stop.any() ? &own.emplace(settings.stop) : nullptr;
  std::optional<Turn::Hold> turn;
  std::optional<InstancePool::Lease> lease;
  try {
    if (settings.session != nullptr || !state_.is_empty()) {
      turn.emplace(StateOf(settings).turn, &instances_.waiting_for_turn(), interruption);
    }
    lease.emplace(instances_, interruption);
    // So a run that is too late from the start leaves its state whole.
    if (interruption != nullptr) interruption->Check();
  } catch (...) {
    instances_.CountTurnedAway();
    throw;
  }
  (*lease)->set_interruption(interruption);
  lease->runs().Count([&] { run(**lease); });
}

void Model::Run(const RunSettings& settings, DLPackInputs inputs,
                std::span<DLManagedTensorVersioned*> outputs) {
  const bool is_special = is_observed_ || settings.observe != nullptr ||
                          settings.timing != nullptr || observe::innermost_scope != nullptr ||
                          timing::Ledger::Current() != nullptr;
  if (timing::kObservable && is_special) [[unlikely]]
    return RunObserved(settings, inputs, outputs);
  WithInstance(settings, [&](Instance& instance) { RunOn(instance, settings, inputs, outputs); });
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
                                settings.chooser != nullptr ? settings.chooser : tuning_,
                                settings.stream);
  const auto observe = [&](Instance& instance) {
    const auto run = [&](shim::tuning::Chooser* chooser) {
      const timing::Region handling_tensors(Phase::kIo);
      settings.chooser = chooser;
      RunOn(instance, settings, inputs, outputs);
    };
    observed.Observe(run, outputs);
  };
  const auto book_time = [&] {
    if (!observed.ledger().enabled()) return;
    meter_.AddTimedRun(observed.ledger());
    WriteSizedStruct(settings.timing, observe::ToC(observed.ledger().times()));
  };
  try {
    WithInstance(settings, observe);
  } catch (...) {
    book_time();
    throw;
  }
  book_time();
}

}  // namespace aoti::runner
