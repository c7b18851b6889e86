#pragma once

#include <cublasLt.h>
#include <cublas_v2.h>

#include <cstddef>
#include <cstdint>
#include <optional>

#include "aoti_shim/cuda/interface.h"
#include "aoti_shim/cuda/library/allocator.h"
#include "aoti_shim/cuda/library/devices.h"
#include "aoti_shim/cuda/library/owned.h"
#include "aoti_shim/cuda/library/plan_cache.h"

namespace aoti::shim::cuda {

// Matrix products on one device, for one thread at a time. As in PyTorch, a product with a bias
// goes to cuBLASLt, and any other to cuBLAS.
class Blas {
 public:
  explicit Blas(int32_t device);

  // See Library, in interface.h.
  void Multiply(const Product& product, const RunOptions& options);
  bool MultiplyWithBias(const Product& product, const void* bias, const RunOptions& options);
  cublasHandle_t LendHandle(const RunOptions& options);

  // They go back to their stream, whose next run finds them there.
  void ReleaseWorkspaces() noexcept;

 private:
  using Operation = Owned<cublasLtMatmulDesc_t, cublasLtMatmulDescDestroy>;
  using Layout = Owned<cublasLtMatrixLayout_t, cublasLtMatrixLayoutDestroy>;
  struct Plan {
    Operation operation;
    Layout a;
    Layout b;
    Layout c;
    std::optional<cublasLtMatmulAlgo_t> algorithm;
  };

  // Returns the current stream, after letting go of the workspaces of any other.
  cudaStream_t FollowStream();
  void* Use(Buffer& workspace) const;
  cublasHandle_t BoundHandle(const RunOptions& options);
  Plan MakePlan(const Product& product, const void* bias, const RunOptions& options) const;

  size_t workspace_bytes_;
  StreamKey stream_;
  Buffer workspace_;
  Buffer lt_workspace_;

  Owned<cublasHandle_t, cublasDestroy> handle_;
  std::optional<cublasMath_t> bound_math_;  // Empty unless `handle_` has the stream and workspace.
  Owned<cublasLtHandle_t, cublasLtDestroy> lt_handle_;
  PlanCache<Plan> plans_;
};

}  // namespace aoti::shim::cuda
