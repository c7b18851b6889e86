// Our own kernels, and those from CUB. Each function enqueues its work on `stream`.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>

#include "aoti_shim/cuda/problems.h"

namespace aoti::shim::cuda {

// Returns device memory that lasts until the function that was given it returns, or throws.
using GetScratch = std::function<void*(size_t bytes)>;

cudaError_t LaunchCopy(const ElementCopy& copy, cudaStream_t stream);
cudaError_t LaunchAttention(const AttentionProblem& problem, cudaStream_t stream);
cudaError_t LaunchSort(const SortProblem& problem, const GetScratch& scratch, cudaStream_t stream);
cudaError_t LaunchScan(const ScanProblem& problem, const GetScratch& scratch, cudaStream_t stream);

}  // namespace aoti::shim::cuda
