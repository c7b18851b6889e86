#include "aoti_runner/model/hooks.h"

#include <cstdlib>
#include <string>

#include "aoti_runner/inputs/size_check.h"
#include "aoti_runner/model/state_binding.h"
#include "aoti_runner/weights/weight_binder.h"
#include "aoti_shim/adapter/followed_call.h"
#include "aoti_shim/adapter/handle_tracker.h"
#include "aoti_shim/adapter/symbol_table.h"
#include "aoti_shim/cuda/client.h"
#include "aoti_shim/cuda/model_kernels.h"
#include "aoti_shim/link/llvm_openmp.h"
#include "aoti_shim/link/model_team.h"

namespace aoti::runner {
namespace {

// The model's getenv: its input checks follow the load options, not the environment.
template <bool kCheckInputs>
const char* Getenv(const char* name) noexcept {
  const std::string_view variable = name;
  if (variable == "AOTI_RUNTIME_CHECK_INPUTS") return kCheckInputs ? "1" : nullptr;
  // These would have it copy its weights to a GPU in ways that WeightBinder cannot skip.
  if (variable == "AOTI_COPY_USE_PINNED_ASYNC" || variable == "AOTI_CUDA_COPY_CHUNK_SIZE")
    return nullptr;
  return std::getenv(name);
}

constexpr std::string_view kMakeView = "aoti_torch__reinterpret_tensor";
constexpr std::string_view kMakeHandle = "aoti_torch_new_tensor_handle";

// The model's own way to make a handle. What an op library makes is that library's to keep.
void Track(AtenTensorHandle handle) {
  shim::HandleTracker* tracker = shim::HandleTracker::Current();
  if (tracker != nullptr) tracker->Add(reinterpret_cast<shim::Tensor*>(handle));
}

template <const std::string_view& kName, typename... Arguments>
constexpr auto kTracked =
    &shim::Followed<kName, Track, AtenTensorHandle, AtenTensorHandle, Arguments...>::Call;

void* FindTrackingHook(std::string_view name) {
  if (name == kMakeHandle) return reinterpret_cast<void*>(kTracked<kMakeHandle>);
  if (name != kMakeView) return nullptr;
  return reinterpret_cast<void*>(
      kTracked<kMakeView, int64_t, const int64_t*, const int64_t*, int64_t>);
}

}  // namespace

void* FindHook(const Program& program, std::ostream& log, std::string_view name) {
  if (name == "_ZSt4cerr") return &log;
  if (name == "getenv") {
    return reinterpret_cast<void*>(program.model_checks_inputs ? &Getenv<true> : &Getenv<false>);
  }
  if (void* hook = FindTrackingHook(name); hook != nullptr && program.loses_handles) return hook;
  if (!program.size_rules.during_run.empty()) {
    if (void* hook = FoundSizeCheck::FindHook(name)) return hook;
  }
  if (program.has_buffers) {
    if (void* hook = StateBinding::Search::FindHook(name)) return hook;
  }
  if (void* hook = shim::FindModelTeamHook(name)) return hook;
  if (void* hook = shim::FindLlvmOpenMpFunction(name)) return hook;
  if (void* function = program.ops.FindShimFunction(name)) return function;
  if (void* hook = WeightBinder::FindHook(name); hook != nullptr || !program.gpu) return hook;
  if (void* hook = WeightBinder::FindGpuHook(name)) return hook;
  if (void* hook = shim::cuda::ModelKernels::FindHook(name)) return hook;
  const bool is_ours = shim::cuda::IsRuntimeFunction(name) && !program.links_cuda_runtime;
  return is_ours ? shim::cuda::FindRuntimeFunction(std::string(name)) : nullptr;
}

int32_t DeletingLostHandles(FunctionRef<int32_t()> run, std::span<const AtenTensorHandle> outputs) {
  shim::HandleTracker lost(shim::HandleTracker::Sees::kThoseAdded);
  const shim::HandleTracker::Scope tracking(lost);
  const int32_t status = run();
  for (AtenTensorHandle output : outputs) lost.Remove(reinterpret_cast<shim::Tensor*>(output));
  return status;
}

}  // namespace aoti::runner
