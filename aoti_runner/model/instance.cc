#include "aoti_runner/model/instance.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "aoti_runner/model/hooks.h"
#include "aoti_shim/core/device_backend.h"
#include "aoti_shim/core/pending_error.h"
#include "aoti_shim/cuda/client.h"
#include "aoti_shim/link/division_trap.h"
#include "aoti_shim/link/model_team.h"
#include "aoti_shim/threads/parallel.h"
#include "base/fail.h"
#include "base/ledger.h"

namespace aoti::runner {
namespace {

// The last "Error: ..." that the model printed, without the prefix.
std::string_view LastReport(std::string_view log) {
  constexpr std::string_view kPrefix = "Error: ";
  const size_t line = log.rfind(Concat('\n', kPrefix));
  if (!log.starts_with(kPrefix) && line != std::string_view::npos) log.remove_prefix(line + 1);
  if (log.starts_with(kPrefix)) log.remove_prefix(kPrefix.size());
  return log.substr(0, log.find_last_not_of('\n') + 1);
}

[[noreturn]] void FailOnWrongSource() {
  Fail(ErrorCode::kBadFormat, "the packaged source is not that of the packaged library");
}

}  // namespace

Instance::Instance(const Program& program)
    : program_(program),
      inputs_(program.signature ? &*program.signature : nullptr, program.size_rules, program.device,
              program.permuted_inputs),
      library_(
          program.image, [this](std::string_view name) { return FindHook(program_, log_, name); },
          program.replaced_libraries),
      entry_(library_) {
  if (program.gpu) gpu_ = std::make_unique<Gpu>(shim::cuda::ModelKernels(program.gpu->binaries()));
}

Instance::Instance(const Program& program, const Weights& weights) : Instance(program) {
  const std::span<const Weight> own = weights.In(program.weights);
  const auto supply = [&](size_t position, auto /*declared*/) -> const Weight& {
    if (position >= own.size() || !own[position].value.defined()) FailOnWrongSource();
    return own[position];
  };
  SettingUp([&] { Create(supply, [&] { return own; }); });
  FoldConstants();
}

Instance::Instance(const Program& program, WeightLoader& loader) : Instance(program) {
  const auto supply = [&](size_t /*position*/, auto declared) -> const Weight& {
    if (formats::IsHandedOver(program.storage)) FailOnWrongSource();
    return loader.Add(declared());
  };
  SettingUp([&] { Create(supply, [&] { return loader.added(); }); });
}

void Instance::SettingUp(FunctionRef<void()> body) {
  const shim::HandleTracker::Scope tracking(setup_handles_);
  gpu_ ? program_.gpu->Enter(nullptr, gpu_->kernels, body) : body();
}

void Instance::DestroyContainer::operator()(void* container) const noexcept {
  try {
    // Runs on any stream may still be reading the folded constants.
    if (instance->gpu_) instance->program_.gpu->WaitForDevice();
  } catch (...) {  // NOLINT(bugprone-empty-catch): a kernel has failed, so none is running.
  }
  const shim::HandleTracker::Scope tracking(instance->setup_handles_);
  const KeptMapping kept(instance->program_.packaged_weights->bytes().data());
  instance->entry_.destroy(container);
}

void Instance::Create(WeightBinder::Supply supply, FunctionRef<std::span<const Weight>()> weights) {
  const StateBinding::Search search(program_.num_constants);
  const size_t declared = CreateContainer(supply);
  const std::vector<size_t> rows = UnfoldedConstants();
  num_weights_ = rows.size();
  if (formats::IsHandedOver(program_.storage)) {
    HandOver(weights());
  } else if (num_weights_ != declared) {
    Fail(ErrorCode::kUnsupported, "its weights are not in the library: ", Join(WeightNames()),
         "; load the .pt2 package, whose source gives their shapes, or compile it with "
         "aot_inductor.package_constants_in_so=True");
  }
  if (missing_weights_.empty()) state_binding_ = StateBinding(search, weights(), rows);
}

size_t Instance::CreateContainer(WeightBinder::Supply supply) {
  const std::byte* bytes = program_.packaged_weights->bytes().data();
  const bool in_library = program_.storage == formats::WeightStorage::kLibrary;
  WeightBinder binder(*program_.packaged_weights,
                      in_library ? library_.Find(formats::kWeightsSymbol) : bytes, supply);

  shim::TakePendingError();
  void* container = nullptr;
  const int32_t status = entry_.create(&container, 1, Concat(program_.device).c_str(), nullptr);
  container_.reset(container);
  Check(status);
  if (program_.storage == formats::WeightStorage::kBlob && entry_.load_blob != nullptr) {
    Check(entry_.load_blob(container, reinterpret_cast<const uint8_t*>(bytes)));
  }
  return binder.count();
}

std::vector<size_t> Instance::UnfoldedConstants() {
  size_t count = 0;
  Check(entry_.num_constants(container_.get(), &count));
  std::vector<size_t> numbers;
  for (size_t i = 0; i < count; ++i) {
    bool folded = false;
    Check(entry_.constant_is_folded(container_.get(), i, &folded));
    if (!folded) numbers.push_back(i);
  }
  return numbers;
}

std::vector<std::string> Instance::Names(const EntryPoints::GetName& get) {
  std::vector<std::string> names;
  for (const size_t i : UnfoldedConstants()) {
    const char* name = nullptr;
    Check(get(container_.get(), i, &name));
    names.emplace_back(name != nullptr ? name : "");
  }
  return names;
}

void Instance::HandOver(std::span<const Weight> weights) {
  if (!std::ranges::equal(WeightNames(), weights, {}, {}, &Weight::name)) FailOnWrongSource();
  if (entry_.set_constants == nullptr || entry_.constant_name == nullptr) {
    Fail(ErrorCode::kUnsupported, "the library has no function that takes its weights");
  }
  missing_weights_ = DescribeMissing(weights);
  if (!missing_weights_.empty()) return;

  const std::vector<std::string> keys = Names(entry_.constant_name);
  EntryPoints::ConstantMap constants;
  // PyTorch 2.6 takes these handles over. The tracker deletes those that are not taken.
  for (size_t i = 0; i < keys.size(); ++i) {
    constants.emplace(keys[i], shim::NewHandle(weights[i].NewAlias()));
  }
  Check(entry_.set_constants(container_.get(), &constants, false, false));
}

// The first run would do this, but with the executor at hand. The node file does
// not describe the calls that folding makes, so they must fail.
void Instance::FoldConstants() {
  size_t count = 0;
  Check(entry_.num_constants(container_.get(), &count));
  if (count == num_weights_ || !missing_weights_.empty()) return;
  SettingUp([&] {
    const timing::Region folding(timing::Phase::kPack);
    const shim::ThreadCountScope threads(program_.num_threads);
    const shim::ModelTeamScope teams = teams_.Enter();
    const shim::DivisionTrap trap(program_.may_divide_integers);
    const shim::cpu::Int4LayoutScope int4_layout(program_.int4_layout);
    const uint64_t handles_before = setup_handles_.count();
    Check(entry_.fold_constants(container_.get(), false, nullptr, nullptr));
    // An op library may keep a tensor that it made meanwhile.
    setup_handles_.ForgetAllAfter(handles_before);
    // Runs may read the results from any stream.
    if (gpu_) shim::cuda::DeviceGuard(program_.device.index).WaitForStream();
  });
}

CallInterface Instance::ReadInterface() {
  CallInterface interface;
  size_t num_inputs = 0;
  Check(entry_.num_inputs(container_.get(), &num_inputs));
  for (size_t i = 0; i < num_inputs; ++i) {
    const char* name = nullptr;
    Check(entry_.input_name(container_.get(), i, &name));
    interface.argument_names.emplace_back(name);
  }
  Check(entry_.num_outputs(container_.get(), &interface.num_outputs));
  const char* in_spec = nullptr;
  const char* out_spec = nullptr;
  Check(entry_.call_spec(container_.get(), &in_spec, &out_spec));
  interface.in_spec = in_spec;
  interface.out_spec = out_spec;
  return interface;
}

void Instance::Run(std::span<AtenTensorHandle> inputs, std::span<AtenTensorHandle> outputs,
                   std::span<const int64_t> symbols) {
  RequireWeights();
  void* const stream =
      gpu_ ? shim::cuda::LoadLibrary().CurrentStream(program_.device.index) : nullptr;
  proxy::ProxyRun proxy_run{
      program_.executor, symbols, {&program_.ops, program_.device, program_.has_host_tensors}};
  const shim::ModelTeamScope teams = teams_.Enter();
  const shim::DivisionTrap trap(program_.may_divide_integers);
  std::optional<shim::cpu::Int4LayoutScope> int4_layout;
  if (program_.uses_int4_weights) int4_layout.emplace(program_.int4_layout);
  std::optional<FoundSizeCheck> found_sizes;
  if (!program_.size_rules.during_run.empty()) {
    found_sizes.emplace(program_.size_rules.during_run, inputs_.sizes());
  }
  shim::TakePendingError();
  const auto run = [&] {
    return entry_.run(container_.get(), inputs.data(), inputs.size(), outputs.data(),
                      outputs.size(), stream, &proxy_run);
  };
  const timing::Region running(timing::Phase::kKernels);
  const shim::Interruption::Scope stoppable(interruption_);
  try {
    Check(program_.loses_handles ? DeletingLostHandles(run, outputs) : run());
  } catch (const Error&) {
    // Its reason came through the model's code, which keeps only the text.
    if (interruption_ != nullptr) interruption_->RepeatIfStopped();
    throw;
  }
}

void Instance::Check(int32_t status) {
  const std::optional<Error> error = shim::TakePendingError();
  if (status == 0 && !error && log_.view().empty()) [[likely]]
    return;
  const std::string log = std::move(log_).str();
  log_.clear();
  // Generated code ignores the status of some calls: up to PyTorch 2.9, even of a scatter.
  if (status == 0 && !error) return;
  teams_.Recover();

  // When one of our functions failed, the model can only say which call it was.
  if (error) {
    const bool keep_code =
        error->code() == ErrorCode::kOutOfMemory || error->code() == ErrorCode::kUnsupported;
    Fail(keep_code ? error->code() : ErrorCode::kModelFailed, error->what());
  }
  const std::string_view report = LastReport(log);
  if (report == "std::bad_alloc" || report.starts_with("Failed to allocate ")) {
    Fail(ErrorCode::kOutOfMemory, "out of memory");
  }
  const bool refused_input = report.starts_with("input_handles[") ||
                             report.find("Error in op: input\n") != std::string_view::npos;
  if (refused_input) {
    Fail(ErrorCode::kInvalidArgument,
         "the model's own checks refused an input: ", report.substr(0, report.find('\n')));
  }
  Fail(ErrorCode::kModelFailed,
       report.empty() ? "the model failed without giving a reason" : report);
}

}  // namespace aoti::runner
