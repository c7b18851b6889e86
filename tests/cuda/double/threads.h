// Runs the threads of a kernel. Grids and blocks have one dimension.
#pragma once

#include <cuda_runtime_api.h>

#include "tests/cuda/double/gpu.h"

#pragma GCC visibility push(default)

namespace aoti::fake {

struct Position {
  uint3 thread{};
  uint3 block{};
  dim3 threads;
  dim3 blocks;
};

// That of the thread that is running.
extern Position position;

cudaError_t EnqueueKernel(const cudaLaunchConfig_t& launch, Work thread);

// Every thread of the block must call the first, and every lane of the warp the second.
void WaitForBlock();
float ExchangeInWarp(float value, int lane);

}  // namespace aoti::fake

#pragma GCC visibility pop
