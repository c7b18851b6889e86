// Lets the host's compiler build a .cu file, as the first thing that it includes. The kernels then
// run on the double, a block at a time, with a fiber for each of its threads.
#pragma once

#include <cuda_runtime.h>

#include <algorithm>

#include "tests/cuda/double/threads.h"

// These are CUDA's names, and it has them in the global namespace.
// NOLINTBEGIN(*-reserved-identifier, *-identifier-naming, *-unused-using-decls, google-global-*)
#undef __shared__
#define __shared__ static
#undef __launch_bounds__
#define __launch_bounds__(threads)
#define cudaLaunchKernelEx ::aoti::fake::LaunchKernel

#define threadIdx (::aoti::fake::position.thread)
#define blockIdx (::aoti::fake::position.block)
inline const dim3& blockDim = ::aoti::fake::position.threads;
inline const dim3& gridDim = ::aoti::fake::position.blocks;

using std::max;
using std::min;

inline void __syncthreads() { aoti::fake::WaitForBlock(); }

inline float __shfl_sync(unsigned /*lanes*/, float value, int lane) {
  return aoti::fake::ExchangeInWarp(value, lane);
}

inline float __shfl_xor_sync(unsigned lanes, float value, int difference) {
  return __shfl_sync(lanes, value, static_cast<int>(threadIdx.x % 32) ^ difference);
}
// NOLINTEND(*-reserved-identifier, *-identifier-naming, *-unused-using-decls, google-global-*)

namespace aoti::fake {

template <typename... Parameters, typename... Arguments>
cudaError_t LaunchKernel(const cudaLaunchConfig_t* launch, void (*kernel)(Parameters...),
                         const Arguments&... arguments) {
  return EnqueueKernel(*launch, [=] { kernel(arguments...); });
}

}  // namespace aoti::fake
