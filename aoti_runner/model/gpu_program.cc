#include "aoti_runner/model/gpu_program.h"

#include <string>
#include <string_view>

#include "aoti_shim/cuda/client.h"
#include "base/fail.h"

namespace aoti::runner {

GpuProgram::GpuProgram(const formats::CompiledModel& model, const LoadSettings& settings,
                       Device device)
    : device_(device), options_(settings.cuda), replays_graph_(settings.cuda_graph) {
  for (const formats::Member& file : model.files.kernel_binaries) {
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
