// Stands in for libcublas and libcublasLt, by the definitions and the limits in their manual.

#include <cublasLt.h>
#include <cublas_v2.h>

#include <array>
#include <cstring>
#include <map>
#include <utility>

#include "tests/cuda/double/gpu.h"
#include "tests/cuda/double/numbers.h"

namespace aoti::fake {
namespace {

struct Handle {
  int device = Gpu::UseDevice();
  cudaStream_t stream = nullptr;
  void* workspace = nullptr;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
};

// Column-major, before any transposition.
struct Layout {
  cudaDataType_t type;
  int64_t rows;
  int64_t columns;
  int64_t leading;
};

// An operation, or a preference.
using Attributes = std::map<int, uint64_t>;
constexpr int kComputeType = -1;

struct Matrix {
  Matrix(const void* data, Layout its_layout, bool is_transposed, int64_t its_stride = 0)
      : elements{data, its_layout.type},
        layout(its_layout),
        transposed(is_transposed),
        stride(its_stride) {}

  int64_t rows() const { return transposed ? layout.columns : layout.rows; }
  int64_t columns() const { return transposed ? layout.rows : layout.columns; }
  int64_t IndexOf(int64_t batch, int64_t row, int64_t column) const {
    return batch * stride +
           (transposed ? row * layout.leading + column : column * layout.leading + row);
  }

  bool IsValid(int64_t batches) const {
    if (layout.rows < 1 || layout.columns < 1 || layout.leading < layout.rows) return false;
    const size_t bytes =
        (IndexOf(batches - 1, rows() - 1, columns() - 1) + 1) * elements.element_size();
    Demand(TheGpu()->DeviceOf(elements.data, bytes) == Gpu::UseDevice(),
           "a matrix must lie in the current device's memory");
    return true;
  }

  Elements elements;
  Layout layout;
  bool transposed;
  int64_t stride;
};

// Of the compute type's precision, and complex if the matrices are.
Number ReadFactor(const void* factor, cublasComputeType_t compute, cudaDataType_t type) {
  if (type == CUDA_C_32F || type == CUDA_C_64F) return Elements{factor, type}.Read(0);
  if (compute == CUBLAS_COMPUTE_32I) return Elements{factor, CUDA_R_32I}.Read(0);
  return Elements{factor, compute == CUBLAS_COMPUTE_64F ? CUDA_R_64F : CUDA_R_32F}.Read(0);
}

cublasStatus_t Multiply(cudaStream_t stream, cublasComputeType_t compute, int64_t batches,
                        const void* alpha_at, const Matrix& a, const Matrix& b, const void* beta_at,
                        const Matrix& c, const void* bias) {
  const cudaDataType_t type = c.elements.type;
  if (!a.IsValid(batches) || !b.IsValid(batches) || !c.IsValid(batches) || a.rows() != c.rows() ||
      b.columns() != c.columns() || a.columns() != b.rows()) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  if ((compute == CUBLAS_COMPUTE_64F) != (type == CUDA_R_64F || type == CUDA_C_64F)) {
    return CUBLAS_STATUS_NOT_SUPPORTED;
  }
  const Number alpha = ReadFactor(alpha_at, compute, type);
  const Number beta = ReadFactor(beta_at, compute, type);
  const cudaError_t status = TheGpu()->Enqueue(stream, [=] {
    for (int64_t i = 0; i < batches * c.rows() * c.columns(); ++i) {
      const int64_t row = i % c.rows();
      const int64_t column = i / c.rows() % c.columns();
      const int64_t batch = i / c.rows() / c.columns();
      Number sum = 0;
      for (int64_t k = 0; k < a.columns(); ++k) {
        sum += a.elements.Read(a.IndexOf(batch, row, k)) *
               b.elements.Read(b.IndexOf(batch, k, column));
      }
      sum *= alpha;
      if (beta != 0.0) sum += beta * c.elements.Read(c.IndexOf(batch, row, column));
      if (bias != nullptr) sum += Elements{bias, type}.Read(row);
      c.elements.Write(c.IndexOf(batch, row, column), sum);
    }
  });
  return status == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

template <typename T, typename Opaque>
T& As(Opaque* handle) {
  return *reinterpret_cast<T*>(handle);
}

template <typename T, typename Opaque>
cublasStatus_t New(Opaque** handle, T value) {
  *handle = reinterpret_cast<Opaque*>(new T(std::move(value)));
  return CUBLAS_STATUS_SUCCESS;
}

template <typename T, typename Opaque>
cublasStatus_t Delete(Opaque* handle) {
  delete &As<T>(handle);
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t Set(Attributes& attributes, int name, const void* value, size_t bytes) {
  if (bytes > sizeof(uint64_t)) return CUBLAS_STATUS_INVALID_VALUE;
  std::memcpy(&(attributes[name] = 0), value, bytes);
  return CUBLAS_STATUS_SUCCESS;
}

void CheckWorkspace(const void* workspace, size_t bytes) {
  Demand(reinterpret_cast<uintptr_t>(workspace) % 256 == 0 &&
             TheGpu()->DeviceOf(workspace, bytes) == Gpu::UseDevice(),
         "a workspace must be device memory that is aligned to 256 bytes");
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

size_t cublasLtGetVersion() { return 130000; }

const char* cublasGetStatusName(cublasStatus_t status) {
  return status == CUBLAS_STATUS_INVALID_VALUE ? "CUBLAS_STATUS_INVALID_VALUE"
                                               : "CUBLAS_STATUS_OTHER";
}

cublasStatus_t cublasCreate(cublasHandle_t* handle) { return New(handle, Handle()); }
cublasStatus_t cublasDestroy(cublasHandle_t handle) { return Delete<Handle>(handle); }

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  As<Handle>(handle).stream = stream;
  As<Handle>(handle).workspace = nullptr;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetWorkspace(cublasHandle_t handle, void* workspace, size_t bytes) {
  CheckWorkspace(workspace, bytes);
  As<Handle>(handle).workspace = workspace;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t math) {
  As<Handle>(handle).math = math;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetPointerMode(cublasHandle_t /*handle*/, cublasPointerMode_t mode) {
  return mode == CUBLAS_POINTER_MODE_HOST ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasGemmStridedBatchedEx(
    cublasHandle_t opaque, cublasOperation_t on_a, cublasOperation_t on_b, int m, int n, int k,
    const void* alpha, const void* a, cudaDataType a_type, int a_leading, long long a_stride,
    const void* b, cudaDataType b_type, int b_leading, long long b_stride, const void* beta,
    void* c, cudaDataType c_type, int c_leading, long long c_stride, int batches,
    cublasComputeType_t compute, cublasGemmAlgo_t /*algorithm*/) {
  const Gpu::Access gpu;
  const Handle& handle = As<Handle>(opaque);
  Demand(handle.device == Gpu::UseDevice(), "a handle serves the device that it was made on");
  gpu->records.blas_workspace = handle.workspace;
  gpu->records.used_tf32 = c_type == CUDA_R_32F && (compute == CUBLAS_COMPUTE_32F_FAST_TF32 ||
                                                    handle.math == CUBLAS_TF32_TENSOR_OP_MATH);
  const bool a_t = on_a == CUBLAS_OP_T;
  const bool b_t = on_b == CUBLAS_OP_T;
  return Multiply(handle.stream, compute, batches, alpha,
                  {a, {a_type, a_t ? k : m, a_t ? m : k, a_leading}, a_t, a_stride},
                  {b, {b_type, b_t ? n : k, b_t ? k : n, b_leading}, b_t, b_stride}, beta,
                  {c, {c_type, m, n, c_leading}, false, c_stride}, nullptr);
}

cublasStatus_t cublasGemmEx(cublasHandle_t handle, cublasOperation_t on_a, cublasOperation_t on_b,
                            int m, int n, int k, const void* alpha, const void* a,
                            cudaDataType a_type, int a_leading, const void* b, cudaDataType b_type,
                            int b_leading, const void* beta, void* c, cudaDataType c_type,
                            int c_leading, cublasComputeType_t compute,
                            cublasGemmAlgo_t algorithm) {
  return cublasGemmStridedBatchedEx(handle, on_a, on_b, m, n, k, alpha, a, a_type, a_leading, 0, b,
                                    b_type, b_leading, 0, beta, c, c_type, c_leading, 0, 1, compute,
                                    algorithm);
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t* handle) { return New(handle, Handle()); }
cublasStatus_t cublasLtDestroy(cublasLtHandle_t handle) { return Delete<Handle>(handle); }

cublasStatus_t cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type,
                                          uint64_t rows, uint64_t columns, int64_t leading) {
  return New(layout,
             Layout{type, static_cast<int64_t>(rows), static_cast<int64_t>(columns), leading});
}

cublasStatus_t cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  return Delete<Layout>(layout);
}

cublasStatus_t cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* operation,
                                        cublasComputeType_t compute,
                                        cudaDataType_t /*scale_type*/) {
  return New(operation, Attributes{{kComputeType, compute}});
}

cublasStatus_t cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
  return Delete<Attributes>(operation);
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                              cublasLtMatmulDescAttributes_t name,
                                              const void* value, size_t bytes) {
  return Set(As<Attributes>(operation), name, value, bytes);
}

cublasStatus_t cublasLtMatmulPreferenceCreate(cublasLtMatmulPreference_t* preference) {
  return New(preference, Attributes());
}

cublasStatus_t cublasLtMatmulPreferenceDestroy(cublasLtMatmulPreference_t preference) {
  return Delete<Attributes>(preference);
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t preference,
                                                    cublasLtMatmulPreferenceAttributes_t name,
                                                    const void* value, size_t bytes) {
  return Set(As<Attributes>(preference), name, value, bytes);
}

// The algorithm remembers the alignments that it was promised, which are 256 bytes by default.
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t /*operation*/, cublasLtMatrixLayout_t /*a*/,
    cublasLtMatrixLayout_t /*b*/, cublasLtMatrixLayout_t /*c*/, cublasLtMatrixLayout_t /*d*/,
    cublasLtMatmulPreference_t preference, int /*wanted*/, cublasLtMatmulHeuristicResult_t* results,
    int* found) {
  const Gpu::Access gpu;
  ++gpu->records.plans;
  *found = gpu->machine.has_bias_epilogue ? 1 : 0;
  for (int i = 0; i < 4; ++i) {
    results->algo.data[i] = As<Attributes>(preference)
                                .try_emplace(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES + i, 256)
                                .first->second;
  }
  return *found == 1 ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_NOT_SUPPORTED;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t /*handle*/, cublasLtMatmulDesc_t opaque,
                              const void* alpha, const void* a, cublasLtMatrixLayout_t a_layout,
                              const void* b, cublasLtMatrixLayout_t b_layout, const void* beta,
                              const void* c, cublasLtMatrixLayout_t /*c_layout*/, void* d,
                              cublasLtMatrixLayout_t d_layout,
                              const cublasLtMatmulAlgo_t* algorithm, void* workspace,
                              size_t workspace_bytes, cudaStream_t stream) {
  const Gpu::Access gpu;
  auto& operation = As<Attributes>(opaque);
  const std::array<const void*, 4> addresses = {a, b, c, d};
  for (size_t i = 0; i < addresses.size(); ++i) {
    Demand(reinterpret_cast<uintptr_t>(addresses[i]) % algorithm->data[i] == 0,
           "an algorithm needs the alignment that it was chosen for");
  }
  CheckWorkspace(workspace, workspace_bytes);
  const bool has_bias = operation[CUBLASLT_MATMUL_DESC_EPILOGUE] == CUBLASLT_EPILOGUE_BIAS;
  const Layout& left = As<Layout>(a_layout);
  const bool is_narrow = Elements{a, left.type}.element_size() == 1;
  const bool suits_narrow = operation[CUBLASLT_MATMUL_DESC_TRANSA] == CUBLAS_OP_T &&
                            operation[CUBLASLT_MATMUL_DESC_TRANSB] == CUBLAS_OP_N &&
                            left.leading % 16 == 0;
  if (c != d || has_bias == is_narrow || (is_narrow && !suits_narrow))
    return CUBLAS_STATUS_NOT_SUPPORTED;
  const auto compute = static_cast<cublasComputeType_t>(operation[kComputeType]);
  gpu->records.lt_workspace = workspace;
  gpu->records.used_tf32 = compute == CUBLAS_COMPUTE_32F_FAST_TF32;
  return Multiply(stream, compute, 1, alpha,
                  {a, As<Layout>(a_layout), operation[CUBLASLT_MATMUL_DESC_TRANSA] == CUBLAS_OP_T},
                  {b, As<Layout>(b_layout), operation[CUBLASLT_MATMUL_DESC_TRANSB] == CUBLAS_OP_T},
                  beta, {d, As<Layout>(d_layout), false},
                  reinterpret_cast<const void*>(operation[CUBLASLT_MATMUL_DESC_BIAS_POINTER]));
}

}  // extern "C"
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

}  // namespace aoti::fake
