#include "aoti_shim/cuda/library/status.h"

#include "base/fail.h"

namespace aoti::shim::cuda {
namespace {

// After one of these, every call in the context fails.
bool IsSticky(cudaError_t status) {
  return status == cudaErrorAssert || status == cudaErrorIllegalAddress ||
         status == cudaErrorLaunchFailure || status == cudaErrorMisalignedAddress ||
         status == cudaErrorIllegalInstruction || status == cudaErrorHardwareStackError;
}

[[noreturn]] void FailForLackOfMemory(std::string_view action) {
  Fail(ErrorCode::kOutOfMemory, "out of memory on the CUDA device: cannot ", action);
}

// cuBLAS and cuDNN report a kernel that failed earlier as a failure of their own.
void CheckForFailedKernel() {
  if (const cudaError_t status = cudaGetLastError(); IsSticky(status)) Check(status, "");
}

}  // namespace

bool Succeeded(cudaError_t status) noexcept {
  if (status != cudaSuccess) cudaGetLastError();
  return status == cudaSuccess;
}

void Check(cudaError_t status, std::string_view action) {
  if (Succeeded(status)) return;
  if (status == cudaErrorMemoryAllocation) FailForLackOfMemory(action);
  const char* const reason = cudaGetErrorString(status);
  if (IsSticky(status)) {
    Fail(ErrorCode::kModelFailed,
         "a CUDA kernel has failed, perhaps on an index out of range: ", reason,
         "; this process cannot use the device again");
  }
  if (status == cudaErrorNoKernelImageForDevice) {
    Fail(ErrorCode::kUnsupported, "cannot ", action, ": ", reason,
         "; compile it for this GPU's compute capability");
  }
  Fail(ErrorCode::kSystem, "cannot ", action, ": ", reason);
}

void Check(cublasStatus_t status, std::string_view action) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  CheckForFailedKernel();
  if (status == CUBLAS_STATUS_ALLOC_FAILED) FailForLackOfMemory(action);
  const bool unsupported =
      status == CUBLAS_STATUS_NOT_SUPPORTED || status == CUBLAS_STATUS_ARCH_MISMATCH;
  Fail(unsupported ? ErrorCode::kUnsupported : ErrorCode::kSystem, "cannot ", action, ": ",
       cublasGetStatusName(status));
}

void Check(cudnnStatus_t status, std::string_view action) {
  if (status == CUDNN_STATUS_SUCCESS) return;
  CheckForFailedKernel();
  if (status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED) FailForLackOfMemory(action);
  const bool unsupported = CUDNN_STATUS_CATEGORY(status) == CUDNN_STATUS_NOT_SUPPORTED;
  Fail(unsupported ? ErrorCode::kUnsupported : ErrorCode::kSystem, "cannot ", action, ": ",
       cudnnGetErrorString(status));
}

}  // namespace aoti::shim::cuda
