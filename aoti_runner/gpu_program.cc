#include "aoti_runner/gpu_program.h"

#include <algorithm>
#include <string>
#include <string_view>

#include "aoti_shim/cuda/client.h"
#include "schemas/fail.h"

namespace aoti::runner {
namespace {

// A graph repeats the device's work at fixed addresses, and none of the host's.
std::string ObstacleToGraph(const schemas::CompiledModel& model) {
  if (model.signature() == nullptr) return model.no_signature_reason;
  for (const schemas::InputSpec& input : model.signature()->inputs()) {
    if (!std::ranges::all_of(input.dims, &schemas::DimSpec::fixed)) {
      return Concat("the input ", input.name, " has a dynamic size");
    }
  }
  if (model.may_use_host_tensors) return "some of its tensors are on the CPU";
  if (model.elf.Imports("aoti_torch_cuda_randint_low_out")) return "it draws random numbers";
  // Such a model refuses to be captured, and this is how it asks.
  if (model.elf.Imports("cudaStreamIsCapturing")) return "it uses several streams";
  for (const schemas::ElfImport& import : model.elf.imports()) {
    if (import.name.starts_with("aoti_torch_item_")) return "it reads values back from the GPU";
  }
  return "";
}

}  // namespace

GpuProgram::GpuProgram(const schemas::CompiledModel& model, const LoadSettings& settings,
                       Device device)
    : device_(device), options_(settings.cuda), replays_graph_(settings.cuda_graph) {
  if (const std::string obstacle = replays_graph_ ? ObstacleToGraph(model) : "";
      !obstacle.empty()) {
    Fail(ErrorCode::kUnsupported, "it cannot run as a CUDA graph: ", obstacle,
         "; load it without that option");
  }
  for (const schemas::Member& file : model.files.kernel_binaries) {
    binaries_.emplace(file.file_name(), file.ReadAll());
  }
}

GpuProgram::~GpuProgram() {
  try {
    shim::cuda::DeviceGuard(device_.index).library().ReleaseCachedMemory();
  } catch (...) {  // NOLINT(bugprone-empty-catch): the device is lost, and its memory with it.
  }
}

void GpuProgram::Enter(shim::cuda::Stream stream, shim::cuda::ModelKernels& kernels,
                       const std::function<void()>& body) const {
  const shim::cuda::StreamGuard on_stream(stream, device_.index);
  const shim::cuda::ModelKernels::Scope serving(kernels);
  shim::cuda::LoadLibrary().Run(options_, body);
}

void GpuProgram::WaitForDevice() const {
  shim::cuda::DeviceGuard(device_.index).library().SynchronizeDevice();
}

}  // namespace aoti::runner
