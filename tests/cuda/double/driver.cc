// Stands in for libcuda. It cannot run a model's kernels, but a test may do that for it.

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <map>
#include <string>

#include "tests/cuda/double/gpu.h"

using aoti::fake::Gpu;
using aoti::fake::TheGpu;

namespace {

// Takes a kernel's arguments when it is launched, and returns a number for `RunLaunch`.
using PrepareLaunch = int (*)(const char* name, unsigned x, unsigned y, unsigned z,
                              void** arguments);
using RunLaunch = void (*)(int launch);

PrepareLaunch prepare_launch = nullptr;
RunLaunch run_launch = nullptr;

std::array<char, 64> primary_contexts;

// The names of the functions that were taken from it.
using Module = std::deque<std::string>;

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

// With nulls, a launch does nothing.
void fake_cuda_set_interpreter(PrepareLaunch prepare, RunLaunch run) {
  prepare_launch = prepare;
  run_launch = run;
}

// For tests that are not written in C++.
int64_t fake_cuda_count(const char* what) {
  const Gpu::Access gpu;
  const std::map<std::string, int64_t> counts = {{"allocations", gpu->records.allocations},
                                                 {"bytes", gpu->BytesInUse(0)},
                                                 {"graph_launches", gpu->records.graph_launches},
                                                 {"modules", gpu->records.modules},
                                                 {"waits", gpu->records.waits}};
  return counts.at(what);
}

CUresult cuGetErrorString(CUresult error, const char** text) {
  *text = error == CUDA_ERROR_INVALID_CONTEXT ? "invalid device context"
          : error == CUDA_ERROR_INVALID_IMAGE ? "device kernel image is invalid"
                                              : "an error of the double";
  return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext* context) {
  const std::optional<int> device = Gpu::ThreadDevice();
  void* const own = Gpu::OwnContext();
  *context =
      static_cast<CUcontext>(own != nullptr || !device ? own : &primary_contexts.at(*device));
  return CUDA_SUCCESS;
}

// Any other address stands for a context of the caller's own, on the current device.
CUresult cuCtxSetCurrent(CUcontext context) {
  Gpu::OwnContext() = context;
  for (size_t device = 0; device < primary_contexts.size(); ++device) {
    if (Gpu::OwnContext() != &primary_contexts[device]) continue;
    Gpu::ThreadDevice() = device;
    Gpu::OwnContext() = nullptr;
  }
  return CUDA_SUCCESS;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  if (!Gpu::ThreadDevice()) return CUDA_ERROR_INVALID_CONTEXT;
  const auto* const bytes = static_cast<const char*>(image);
  const bool is_ptx = std::strncmp(bytes, "//", 2) == 0;
  const bool is_fatbin = std::strncmp(bytes, "\x50\xed\x55\xba", 4) == 0;
  if (!is_ptx && !is_fatbin && std::strncmp(bytes, "\177ELF", 4) != 0) {
    return CUDA_ERROR_INVALID_IMAGE;
  }
  ++TheGpu()->records.modules;
  *module = reinterpret_cast<CUmodule>(new Module);
  return CUDA_SUCCESS;
}

// A model must never get this far: its package has no files on disk.
CUresult cuModuleLoad(CUmodule* /*module*/, const char* /*path*/) {
  return CUDA_ERROR_FILE_NOT_FOUND;
}

CUresult cuModuleUnload(CUmodule module) {
  --TheGpu()->records.modules;
  delete reinterpret_cast<Module*>(module);
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  *function = reinterpret_cast<CUfunction>(&reinterpret_cast<Module*>(module)->emplace_back(name));
  return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction /*function*/, CUfunction_attribute /*attribute*/,
                            int /*value*/) {
  return CUDA_SUCCESS;
}

CUresult cuLaunchKernel(CUfunction function, unsigned x, unsigned y, unsigned z,
                        unsigned /*threads_x*/, unsigned /*threads_y*/, unsigned /*threads_z*/,
                        unsigned /*shared_bytes*/, CUstream stream, void** arguments,
                        void** /*extra*/) {
  if (!Gpu::ThreadDevice()) return CUDA_ERROR_INVALID_CONTEXT;
  if (prepare_launch == nullptr) return CUDA_SUCCESS;
  const int launch =
      prepare_launch(reinterpret_cast<std::string*>(function)->c_str(), x, y, z, arguments);
  return static_cast<CUresult>(TheGpu()->Enqueue(stream, [launch] { run_launch(launch); }));
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
