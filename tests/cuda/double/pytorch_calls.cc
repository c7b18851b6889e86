// The further calls that PyTorch and Triton make while they compile a model. PyTorch's own
// kernels do nothing, so on the double it can only move tensors, and compile.

#include <cuda.h>
#include <cuda_runtime_api.h>

#include <cstring>

#include "tests/cuda/double/gpu.h"

using aoti::fake::Gpu;
using aoti::fake::TheGpu;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier)
extern "C" {

cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int device) {
  *properties = {.name = "Host-memory double",
                 .totalGlobalMem = TheGpu()->machine.memory,
                 .sharedMemPerBlock = 49152,
                 .regsPerBlock = 65536,
                 .warpSize = 32,
                 .maxThreadsPerBlock = 1024,
                 .maxThreadsDim = {1024, 1024, 64},
                 .maxGridSize = {2147483647, 65535, 65535}};
  cudaDeviceGetAttribute(&properties->major, cudaDevAttrComputeCapabilityMajor, device);
  cudaDeviceGetAttribute(&properties->minor, cudaDevAttrComputeCapabilityMinor, device);
  cudaDeviceGetAttribute(&properties->multiProcessorCount, cudaDevAttrMultiProcessorCount, device);
  properties->l2CacheSize = 1 << 20;
  properties->maxThreadsPerMultiProcessor = 2048;
  properties->regsPerMultiprocessor = 65536;
  properties->sharedMemPerMultiprocessor = properties->sharedMemPerBlockOptin = 232448;
  return cudaSuccess;
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* /*id*/, cudaGraph_t* /*graph*/,
                                     const cudaGraphNode_t** /*dependencies*/,
                                     const cudaGraphEdgeData** /*edges*/, size_t* /*count*/) {
  return cudaStreamIsCapturing(stream, status);
}

// Every kernel takes as long as every other, so tuning picks the first.
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t /*start*/, cudaEvent_t /*end*/) {
  *milliseconds = 10;
  return cudaSuccess;
}

cudaError_t cudaEventRecordWithFlags(cudaEvent_t event, cudaStream_t stream, unsigned /*flags*/) {
  return cudaEventRecord(event, stream);
}

cudaError_t cudaDeviceGetStreamPriorityRange(int* least, int* greatest) {
  *least = 0;
  *greatest = -1;
  return cudaSuccess;
}

// Not zero, which would mean that the kernel is not to be launched.
unsigned __cudaPushCallConfiguration(dim3 /*grid*/, dim3 /*block*/, size_t /*shared_bytes*/,
                                     CUstream_st* /*stream*/) {
  return 1;
}

CUresult cuDeviceGet(CUdevice* device, int index) {
  *device = index;
  return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice* device) { return cuDeviceGet(device, Gpu::UseDevice()); }

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  cudaDeviceGetAttribute(value, static_cast<cudaDeviceAttr>(attribute), device);
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice /*device*/, unsigned* flags, int* active) {
  *flags = 0;
  *active = 1;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  Gpu::ThreadDevice() = device;
  return cuCtxGetCurrent(context);
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction /*function*/) {
  *value = attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK ? 1024
           : attribute == CU_FUNC_ATTRIBUTE_NUM_REGS            ? 32
                                                                : 0;
  return CUDA_SUCCESS;
}

CUresult cuDriverGetVersion(int* version) {
  *version = CUDA_VERSION;
  return CUDA_SUCCESS;
}

// Nothing is captured while a model compiles.
CUresult cuStreamIsCapturing(CUstream /*stream*/, CUstreamCaptureStatus* status) {
  *status = CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute /*attribute*/,
                               CUdeviceptr pointer) {
  std::memcpy(value, &pointer, sizeof(pointer));
  return CUDA_SUCCESS;
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name, bugprone-reserved-identifier)

// These only have to succeed. Each is defined by its symbol, whatever its parameters are.
#define AOTI_SUCCEEDS(name)             \
  extern "C" int Do##name() asm(#name); \
  int Do##name() { return 0; }

AOTI_SUCCEEDS(cudaPeekAtLastError)
AOTI_SUCCEEDS(cudaMemsetAsync)
AOTI_SUCCEEDS(cudaLaunchKernel)
AOTI_SUCCEEDS(cudaLaunchKernelExC)
AOTI_SUCCEEDS(cudaFuncSetAttribute)
AOTI_SUCCEEDS(cudaThreadExchangeStreamCaptureMode)
AOTI_SUCCEEDS(cuCtxGetLimit)
AOTI_SUCCEEDS(cuCtxSetLimit)
AOTI_SUCCEEDS(cuFuncSetCacheConfig)
AOTI_SUCCEEDS(cuLaunchKernelEx)
