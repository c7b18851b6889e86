// Turns the statuses of NVIDIA's libraries into errors.
#pragma once

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cudnn.h>

#include <string_view>

namespace aoti::shim::cuda {

// Each throws "cannot <action>: <reason>" unless the status is a success.
void Check(cudaError_t status, std::string_view action);
void Check(cublasStatus_t status, std::string_view action);
void Check(cudnnStatus_t status, std::string_view action);

// Returns whether the status is a success. CUDA would otherwise keep a failure for whoever next
// asks for its last error, as a custom op does after each launch.
bool Succeeded(cudaError_t status) noexcept;

}  // namespace aoti::shim::cuda
