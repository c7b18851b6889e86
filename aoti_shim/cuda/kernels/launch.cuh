// Launches kernels. No file here uses <<<...>>>, so that tests can compile them all for the host.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>

namespace aoti::shim::cuda {

template <typename Arguments>
cudaError_t Launch(void (*kernel)(Arguments), int64_t blocks, int threads, cudaStream_t stream,
                   const Arguments& arguments) {
  if (blocks > INT32_MAX) return cudaErrorInvalidConfiguration;
  cudaLaunchConfig_t config{};
  config.gridDim = dim3(static_cast<unsigned>(blocks));
  config.blockDim = dim3(threads);
  config.stream = stream;
  return cudaLaunchKernelEx(&config, kernel, arguments);
}

template <typename Body>
struct Loop {
  int64_t count;
  Body body;
};

template <typename Body>
__global__ void RunLoop(Loop<Body> loop) {
  const int64_t stride = int64_t{gridDim.x} * blockDim.x;
  for (int64_t i = int64_t{blockIdx.x} * blockDim.x + threadIdx.x; i < loop.count; i += stride) {
    loop.body(i);
  }
}

// Calls `body(i)` on the device for each i below `count`.
template <typename Body>
cudaError_t ForEachIndex(int64_t count, cudaStream_t stream, const Body& body) {
  constexpr int kThreads = 256;
  constexpr int64_t kMaxBlocks = 16384;  // Many times what any device runs at once.
  return Launch(RunLoop<Body>, std::min((count + kThreads - 1) / kThreads, kMaxBlocks), kThreads,
                stream, Loop<Body>{count, body});
}

}  // namespace aoti::shim::cuda
