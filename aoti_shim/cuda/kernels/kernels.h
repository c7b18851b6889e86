// Our own kernels, and those from CUB. Each function enqueues its work on `stream`.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <functional>

#include "aoti_shim/cuda/jobs.h"
#include "aoti_shim/cuda/problems.h"

namespace aoti::shim::cuda {

// Returns device memory that lasts until the function that was given it returns, or throws.
using GetScratch = std::function<void*(size_t bytes)>;

cudaError_t LaunchCopy(const ElementCopy& copy, cudaStream_t stream);
cudaError_t LaunchAttention(const AttentionProblem& problem, const GetScratch& scratch,
                            cudaStream_t stream);
cudaError_t LaunchSort(const SortProblem& problem, const GetScratch& scratch, cudaStream_t stream);
cudaError_t LaunchScan(const ScanProblem& problem, const GetScratch& scratch, cudaStream_t stream);

cudaError_t LaunchJob(const OffsetJob& job, cudaStream_t stream);
cudaError_t LaunchJob(const GatherJob& job, cudaStream_t stream);
cudaError_t LaunchJob(const UpdateJob& job, cudaStream_t stream);
cudaError_t LaunchJob(const SearchJob& job, cudaStream_t stream);
cudaError_t LaunchJob(const BagJob& job, cudaStream_t stream);
cudaError_t LaunchJob(const PoolJob& job, cudaStream_t stream);
cudaError_t LaunchJob(const ScaleJob& job, cudaStream_t stream);
cudaError_t LaunchJob(const DrawJob& job, cudaStream_t stream);

}  // namespace aoti::shim::cuda
