// Stands in for libcudart: the calls that the back end and compiled models make.

#include <cuda_runtime_api.h>
#include <dlfcn.h>

#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "tests/cuda/double/gpu.h"

using aoti::fake::Demand;
using aoti::fake::Gpu;
using aoti::fake::Mark;
using aoti::fake::TheGpu;
using aoti::fake::Work;

namespace {

using Graph = std::vector<Work>;

Mark& MarkOf(cudaEvent_t event) { return *reinterpret_cast<Mark*>(event); }

// By address, with their sizes. Guarded by the GPU's lock.
std::map<const char*, size_t>& PinnedBlocks() {
  static auto* const blocks = new std::map<const char*, size_t>;
  return *blocks;
}

bool IsPinned(const void* memory) {
  const auto* const byte = static_cast<const char*>(memory);
  auto found = PinnedBlocks().upper_bound(byte);
  if (found == PinnedBlocks().begin()) return false;
  --found;
  return byte < found->first + found->second;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

cudaError_t cudaGetLastError() { return TheGpu()->machine.fault; }

const char* cudaGetErrorString(cudaError_t error) {
  switch (error) {
    case cudaErrorMemoryAllocation:
      return "out of memory";
    case cudaErrorIllegalAddress:
      return "an illegal memory access was encountered";
    case cudaErrorStreamCaptureUnsupported:
      return "operation not permitted when stream is capturing";
    case cudaErrorStreamCaptureInvalidated:
      return "operation failed due to a previous error during capture";
    default:
      return "an error of the double";
  }
}

cudaError_t cudaDriverGetVersion(int* version) {
  *version = TheGpu()->machine.has_driver ? CUDART_VERSION : 0;
  return cudaSuccess;
}

cudaError_t cudaGetDriverEntryPointByVersion(const char* symbol, void** address,
                                             unsigned /*version*/, unsigned long long /*flags*/,
                                             cudaDriverEntryPointQueryResult* found) {
  Dl_info self{};
  dladdr(reinterpret_cast<void*>(&MarkOf), &self);
  *address = dlsym(dlopen(self.dli_fname, RTLD_LAZY | RTLD_NOLOAD), symbol);
  if (found != nullptr) {
    *found = *address != nullptr ? cudaDriverEntryPointSuccess : cudaDriverEntryPointSymbolNotFound;
  }
  return cudaSuccess;
}

// Devices.

cudaError_t cudaGetDeviceCount(int* count) {
  const aoti::fake::Machine machine = TheGpu()->machine;
  if (!machine.has_driver) return cudaErrorInsufficientDriver;
  *count = machine.devices;
  return machine.devices > 0 ? cudaSuccess : cudaErrorNoDevice;
}

cudaError_t cudaGetDevice(int* device) {
  *device = Gpu::ThreadDevice().value_or(0);
  return cudaSuccess;
}

cudaError_t cudaSetDevice(int device) {
  if (device < 0 || device >= TheGpu()->machine.devices) return cudaErrorInvalidDevice;
  Gpu::ThreadDevice() = device;
  Gpu::OwnContext() = nullptr;
  return cudaSuccess;
}

cudaError_t cudaDeviceGetAttribute(int* value, cudaDeviceAttr attribute, int /*device*/) {
  const int capability = TheGpu()->machine.capability;
  switch (attribute) {
    case cudaDevAttrComputeCapabilityMajor:
      *value = capability / 10;
      break;
    case cudaDevAttrComputeCapabilityMinor:
      *value = capability % 10;
      break;
    case cudaDevAttrMultiProcessorCount:
      *value = 132;
      break;
    case cudaDevAttrWarpSize:
      *value = 32;
      break;
    case cudaDevAttrMaxRegistersPerBlock:
      *value = 65536;
      break;
    case cudaDevAttrMaxSharedMemoryPerBlockOptin:
    case cudaDevAttrMaxSharedMemoryPerMultiprocessor:
      *value = 232448;
      break;
    default:
      *value = 1;
  }
  return cudaSuccess;
}

cudaError_t cudaDeviceSynchronize() { return TheGpu()->SynchronizeDevice(Gpu::UseDevice()); }

// Memory.

cudaError_t cudaMalloc(void** memory, size_t bytes) {
  *memory = TheGpu()->Allocate(bytes);
  return *memory != nullptr ? cudaSuccess : cudaErrorMemoryAllocation;
}

// The real one may wait for the device, but does not promise to.
cudaError_t cudaFree(void* memory) {
  Demand(memory == nullptr || TheGpu()->Free(memory), "cudaFree takes what cudaMalloc returned");
  return cudaSuccess;
}

cudaError_t cudaHostAlloc(void** memory, size_t bytes, unsigned /*flags*/) {
  const Gpu::Access gpu;
  if (posix_memalign(memory, 4096, bytes) != 0) return cudaErrorMemoryAllocation;
  PinnedBlocks()[static_cast<char*>(*memory)] = bytes;
  return cudaSuccess;
}

cudaError_t cudaFreeHost(void* memory) {
  const Gpu::Access gpu;
  Demand(PinnedBlocks().erase(static_cast<char*>(memory)) == 1, "cudaFreeHost takes pinned memory");
  std::free(memory);
  return cudaSuccess;
}

cudaError_t cudaMemGetInfo(size_t* available, size_t* total) {
  const Gpu::Access gpu;
  *total = gpu->machine.memory;
  *available = *total - gpu->BytesInUse(Gpu::UseDevice());
  return cudaSuccess;
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* memory) {
  const Gpu::Access gpu;
  const std::optional<int> device = gpu->DeviceOf(memory);
  *attributes = {.type = device             ? cudaMemoryTypeDevice
                         : IsPinned(memory) ? cudaMemoryTypeHost
                                            : cudaMemoryTypeUnregistered,
                 .device = device.value_or(0),
                 .devicePointer = const_cast<void*>(memory)};
  return cudaSuccess;
}

// Pageable memory is read before this returns, and written too.
cudaError_t cudaMemcpyAsync(void* destination, const void* source, size_t bytes,
                            cudaMemcpyKind /*kind*/, cudaStream_t stream) {
  const Gpu::Access gpu;
  if (bytes == 0) return cudaSuccess;
  for (const void* memory : {static_cast<const void*>(destination), source}) {
    if (gpu->DeviceOf(memory) != gpu->DeviceOf(memory, bytes)) return cudaErrorInvalidValue;
  }
  if (!gpu->DeviceOf(source) && !IsPinned(source)) {
    const auto* const first = static_cast<const char*>(source);
    return gpu->Enqueue(stream, [destination, staged = std::vector(first, first + bytes)] {
      std::memcpy(destination, staged.data(), staged.size());
    });
  }
  const cudaError_t status = gpu->Enqueue(stream, [=] { std::memcpy(destination, source, bytes); });
  const bool is_pageable = !gpu->DeviceOf(destination) && !IsPinned(destination);
  return status == cudaSuccess && is_pageable ? gpu->Synchronize(stream) : status;
}

cudaError_t cudaMemcpy(void* destination, const void* source, size_t bytes, cudaMemcpyKind kind) {
  const cudaError_t status = cudaMemcpyAsync(destination, source, bytes, kind, nullptr);
  return status == cudaSuccess ? cudaStreamSynchronize(nullptr) : status;
}

// Streams and events.

cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned /*flags*/) {
  *stream = TheGpu()->NewStream();
  return cudaSuccess;
}

cudaError_t cudaStreamCreateWithPriority(cudaStream_t* stream, unsigned flags, int /*priority*/) {
  return cudaStreamCreateWithFlags(stream, flags);
}

// Its work goes on.
cudaError_t cudaStreamDestroy(cudaStream_t /*stream*/) { return cudaSuccess; }

cudaError_t cudaStreamGetId(cudaStream_t stream, unsigned long long* id) {
  const Gpu::Access gpu;
  if (gpu->StreamOf(stream).captured) return cudaErrorStreamCaptureUnsupported;
  *id = gpu->StreamOf(stream).id;
  return cudaSuccess;
}

cudaError_t cudaStreamGetDevice(cudaStream_t stream, int* device) {
  const Gpu::Access gpu;
  if (gpu->StreamOf(stream).captured) return cudaErrorStreamCaptureUnsupported;
  *device = gpu->StreamOf(stream).device;
  return cudaSuccess;
}

cudaError_t cudaStreamSynchronize(cudaStream_t stream) { return TheGpu()->Synchronize(stream); }

cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned /*flags*/) {
  return TheGpu()->Enqueue(stream, [mark = MarkOf(event)] { TheGpu()->RunUntil(mark); });
}

cudaError_t cudaEventCreate(cudaEvent_t* event) {
  *event = reinterpret_cast<cudaEvent_t>(new Mark);
  return cudaSuccess;
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned /*flags*/) {
  return cudaEventCreate(event);
}

cudaError_t cudaEventDestroy(cudaEvent_t event) {
  delete &MarkOf(event);
  return cudaSuccess;
}

cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream) {
  const Gpu::Access gpu;
  MarkOf(event) = gpu->MarkNow(stream);
  return cudaSuccess;
}

cudaError_t cudaEventQuery(cudaEvent_t event) {
  const Gpu::Access gpu;
  return MarkOf(event).is_reached() ? cudaSuccess : cudaErrorNotReady;
}

cudaError_t cudaEventSynchronize(cudaEvent_t event) {
  const Gpu::Access gpu;
  gpu->RunUntil(MarkOf(event));
  return gpu->machine.fault;
}

// Graphs.

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  *status = TheGpu()->StreamOf(stream).captured ? cudaStreamCaptureStatusActive
                                                : cudaStreamCaptureStatusNone;
  return cudaSuccess;
}

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode /*mode*/) {
  if (stream == nullptr) return cudaErrorStreamCaptureUnsupported;
  TheGpu()->StreamOf(stream).captured.emplace();
  return cudaSuccess;
}

cudaError_t cudaStreamEndCapture(cudaStream_t handle, cudaGraph_t* graph) {
  const Gpu::Access gpu;
  aoti::fake::Stream& stream = gpu->StreamOf(handle);
  std::optional<Graph> captured = std::exchange(stream.captured, std::nullopt);
  *graph = nullptr;
  if (!captured) return cudaErrorIllegalState;
  if (std::exchange(stream.capture_failed, false)) return cudaErrorStreamCaptureInvalidated;
  *graph = reinterpret_cast<cudaGraph_t>(new Graph(std::move(*captured)));
  return cudaSuccess;
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long /*flags*/) {
  *executable = reinterpret_cast<cudaGraphExec_t>(new Graph(*reinterpret_cast<Graph*>(graph)));
  return cudaSuccess;
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  const Gpu::Access gpu;
  ++gpu->records.graph_launches;
  return gpu->Enqueue(stream, [graph = *reinterpret_cast<Graph*>(executable)] {
    for (const Work& work : graph) work();
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  delete reinterpret_cast<Graph*>(graph);
  return cudaSuccess;
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  delete reinterpret_cast<Graph*>(executable);
  return cudaSuccess;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
