#pragma once

#include <aoti/device.h>

#include <functional>

#include "aoti_runner/options/options.h"
#include "aoti_shim/cuda/interface.h"
#include "aoti_shim/cuda/model_kernels.h"
#include "formats/package/compiled_model.h"

namespace aoti::runner {

// The part of a Program that only a CUDA model has.
class GpuProgram {
 public:
  // Reads and verifies the kernel binaries. Throws if the model cannot be the graph that is asked
  // for.
  GpuProgram(const formats::CompiledModel& model, const LoadSettings& settings, Device device);
  GpuProgram(const GpuProgram&) = delete;
  GpuProgram& operator=(const GpuProgram&) = delete;
  // Gives the device's cached memory back.
  ~GpuProgram();

  // Calls `body` with the device and `stream` current, and the model's calls served by `kernels`.
  void Enter(shim::cuda::Stream stream, shim::cuda::ModelKernels& kernels,
             const std::function<void()>& body) const;

  // Whatever stream the work is on.
  void WaitForDevice() const;

  const shim::cuda::KernelBinaries& binaries() const { return binaries_; }
  bool replays_graph() const { return replays_graph_; }

 private:
  Device device_;
  shim::cuda::RunOptions options_;
  bool replays_graph_;
  shim::cuda::KernelBinaries binaries_;
};

}  // namespace aoti::runner
