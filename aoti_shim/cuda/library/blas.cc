#include "aoti_shim/cuda/library/blas.h"

#include <algorithm>
#include <array>
#include <string_view>
#include <utility>

#include "aoti_shim/cuda/library/status.h"
#include "base/fail.h"

namespace aoti::shim::cuda {
namespace {

constexpr std::string_view kMultiply = "multiply matrices";
constexpr std::string_view kPlan = "plan a matrix product";

cudaDataType_t DataTypeOf(DType dtype) {
  switch (dtype) {
    case DType::kInt8:
      return CUDA_R_8I;
    case DType::kInt32:
      return CUDA_R_32I;
    case DType::kFloat8E4M3FN:
      return CUDA_R_8F_E4M3;
    case DType::kFloat8E5M2:
      return CUDA_R_8F_E5M2;
    case DType::kFloat16:
      return CUDA_R_16F;
    case DType::kBFloat16:
      return CUDA_R_16BF;
    case DType::kFloat32:
      return CUDA_R_32F;
    case DType::kFloat64:
      return CUDA_R_64F;
    case DType::kComplex64:
      return CUDA_C_32F;
    case DType::kComplex128:
      return CUDA_C_64F;
    default:
      Fail(ErrorCode::kUnsupported, "cannot multiply matrices of dtype ", dtype, " on a GPU");
  }
}

bool IsDouble(DType dtype) { return dtype == DType::kFloat64 || dtype == DType::kComplex128; }

// 16-bit floats are summed in float32. As in PyTorch, a split product may round its partial sums.
cublasComputeType_t ComputeTypeOf(DType dtype, const RunOptions& options) {
  if (IsDouble(dtype)) return CUBLAS_COMPUTE_64F;
  if (dtype == DType::kInt8) return CUBLAS_COMPUTE_32I;
  return options.allow_tf32 && dtype == DType::kFloat32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                        : CUBLAS_COMPUTE_32F;
}

cublasOperation_t OperationOf(const BlasMatrix& matrix) {
  return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

// Alpha or beta, in the type that the product is computed in. A complex one reads the zero too.
class Factor {
 public:
  Factor(double value, DType dtype)
      : dtype_(dtype),
        doubles_{value, 0},
        floats_{static_cast<float>(value), 0},
        integer_(dtype == DType::kInt8 ? static_cast<int32_t>(value) : 0) {}

  const void* get() const {
    if (dtype_ == DType::kInt8) return &integer_;
    return IsDouble(dtype_) ? static_cast<const void*>(doubles_.data()) : floats_.data();
  }

 private:
  DType dtype_;
  alignas(16) std::array<double, 2> doubles_;
  alignas(8) std::array<float, 2> floats_;
  int32_t integer_;
};

int Narrow(int64_t size) {
  if (size > INT32_MAX) {
    Fail(ErrorCode::kUnsupported, "cuBLAS takes sizes and strides below 2^31, not ", size);
  }
  return static_cast<int>(size);
}

// Those of a, b and c. An algorithm is right only for addresses as aligned as it was promised.
std::array<int64_t, 3> AlignmentsOf(const Product& product, const void* bias) {
  constexpr int64_t kLimit = 256;
  return {AlignmentOf(product.a.data, kLimit), AlignmentOf(product.b.data, kLimit),
          std::min(AlignmentOf(product.c.data, kLimit), AlignmentOf(bias, kLimit))};
}

template <typename T>
void Set(cublasLtMatmulDesc_t operation, cublasLtMatmulDescAttributes_t name, T value) {
  // NOLINTNEXTLINE(bugprone-sizeof-expression): some attributes are pointers.
  Check(cublasLtMatmulDescSetAttribute(operation, name, static_cast<void*>(&value), sizeof(T)),
        kPlan);
}

template <typename T>
void Set(cublasLtMatmulPreference_t preference, cublasLtMatmulPreferenceAttributes_t name,
         T value) {
  Check(cublasLtMatmulPreferenceSetAttribute(preference, name, &value, sizeof(T)), kPlan);
}

}  // namespace

// These are the sizes that cuBLAS's manual recommends.
Blas::Blas(int32_t device)
    : workspace_bytes_(size_t{CapabilityOf(device) >= 90 ? 32U : 4U} << 20) {}

void Blas::ReleaseWorkspaces() noexcept {
  workspace_.reset();
  lt_workspace_.reset();
  bound_math_.reset();
}

cudaStream_t Blas::FollowStream() {
  const KnownStream stream = CurrentStream();
  if (stream.key != stream_) ReleaseWorkspaces();
  stream_ = stream.key;
  return stream.handle;
}

void* Blas::Use(Buffer& workspace) const {
  if (!workspace) workspace = NewBuffer(workspace_bytes_);
  return workspace.get();
}

cublasHandle_t Blas::BoundHandle(const RunOptions& options) {
  constexpr std::string_view kSetUp = "set up cuBLAS";
  cudaStream_t stream = FollowStream();
  if (!handle_) handle_ = Create<decltype(handle_)>(kSetUp, cublasCreate);
  const cublasMath_t math = options.allow_tf32 ? CUBLAS_TF32_TENSOR_OP_MATH : CUBLAS_DEFAULT_MATH;
  if (bound_math_ != math) {
    // Setting the stream resets the workspace, so it comes first.
    Check(cublasSetStream(handle_.get(), stream), kSetUp);
    Check(cublasSetWorkspace(handle_.get(), Use(workspace_), workspace_bytes_), kSetUp);
    Check(cublasSetPointerMode(handle_.get(), CUBLAS_POINTER_MODE_HOST), kSetUp);
    Check(cublasSetMathMode(handle_.get(), math), kSetUp);
    bound_math_ = math;
  }
  return handle_.get();
}

cublasHandle_t Blas::LendHandle(const RunOptions& options) {
  cublasHandle_t handle = BoundHandle(options);
  bound_math_.reset();  // The borrower may change anything.
  return handle;
}

void Blas::Multiply(const Product& product, const RunOptions& options) {
  const auto& [dtype, batch, m, n, k, a, b, c, alpha_value, beta_value, b_dtype] = product;
  const cudaDataType_t type = DataTypeOf(dtype);
  const cublasComputeType_t compute = ComputeTypeOf(dtype, options);
  const Factor alpha(alpha_value, dtype);
  const Factor beta(beta_value, dtype);
  cublasHandle_t handle = BoundHandle(options);
  if (batch == 1) {
    Check(
        cublasGemmEx(handle, OperationOf(a), OperationOf(b), Narrow(m), Narrow(n), Narrow(k),
                     alpha.get(), a.data, type, Narrow(a.leading), b.data, type, Narrow(b.leading),
                     beta.get(), c.data, type, Narrow(c.leading), compute, CUBLAS_GEMM_DEFAULT),
        kMultiply);
    return;
  }
  Check(cublasGemmStridedBatchedEx(handle, OperationOf(a), OperationOf(b), Narrow(m), Narrow(n),
                                   Narrow(k), alpha.get(), a.data, type, Narrow(a.leading),
                                   a.batch_stride, b.data, type, Narrow(b.leading), b.batch_stride,
                                   beta.get(), c.data, type, Narrow(c.leading), c.batch_stride,
                                   Narrow(batch), compute, CUBLAS_GEMM_DEFAULT),
        kMultiply);
}

Blas::Plan Blas::MakePlan(const Product& product, const void* bias,
                          const RunOptions& options) const {
  // A layout describes what is stored, before any transposition.
  const auto describe = [&](const BlasMatrix& matrix, DType dtype, int64_t rows, int64_t columns) {
    if (matrix.transposed) std::swap(rows, columns);
    return Create<Layout>(kPlan, cublasLtMatrixLayoutCreate, DataTypeOf(dtype), rows, columns,
                          matrix.leading);
  };
  Plan plan = {
      .operation =
          Create<Operation>(kPlan, cublasLtMatmulDescCreate, ComputeTypeOf(product.dtype, options),
                            IsDouble(product.dtype)         ? CUDA_R_64F
                            : product.dtype == DType::kInt8 ? CUDA_R_32I
                                                            : CUDA_R_32F),
      .a = describe(product.a, product.dtype, product.m, product.k),
      .b = describe(product.b, product.b_dtype.value_or(product.dtype), product.k, product.n),
      .c = describe(product.c, SumTypeOf(product.dtype), product.m, product.n)};
  Set<int32_t>(plan.operation.get(), CUBLASLT_MATMUL_DESC_TRANSA, OperationOf(product.a));
  Set<int32_t>(plan.operation.get(), CUBLASLT_MATMUL_DESC_TRANSB, OperationOf(product.b));
  if (bias != nullptr) {
    Set<uint32_t>(plan.operation.get(), CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
    Set(plan.operation.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  }

  using Preference = Owned<cublasLtMatmulPreference_t, cublasLtMatmulPreferenceDestroy>;
  const auto preference = Create<Preference>(kPlan, cublasLtMatmulPreferenceCreate);
  const auto [of_a, of_b, of_c] = AlignmentsOf(product, bias);
  Set<uint64_t>(preference.get(), CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, workspace_bytes_);
  Set<uint32_t>(preference.get(), CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, of_a);
  Set<uint32_t>(preference.get(), CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, of_b);
  Set<uint32_t>(preference.get(), CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, of_c);
  Set<uint32_t>(preference.get(), CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, of_c);

  cublasLtMatmulHeuristicResult_t best{};
  int found = 0;
  const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
      lt_handle_.get(), plan.operation.get(), plan.a.get(), plan.b.get(), plan.c.get(),
      plan.c.get(), preference.get(), 1, &best, &found);
  if (status == CUBLAS_STATUS_SUCCESS && found > 0) plan.algorithm = best.algo;
  return plan;
}

bool Blas::MultiplyWithBias(const Product& product, const void* bias, const RunOptions& options) {
  const auto& [dtype, batch, m, n, k, a, b, c, alpha_value, beta_value, b_dtype] = product;
  cudaStream_t stream = FollowStream();
  if (!lt_handle_) lt_handle_ = Create<decltype(lt_handle_)>("set up cuBLASLt", cublasLtCreate);
  const auto [of_a, of_b, of_c] = AlignmentsOf(product, bias);
  const PlanKey key(dtype, b_dtype.value_or(dtype), options.allow_tf32, m, n, k, a.leading,
                    a.transposed, b.leading, b.transposed, c.leading, of_a, of_b, of_c);
  Plan& plan = plans_.FindOrMake(key, [&] { return MakePlan(product, bias, options); });
  if (!plan.algorithm) return false;

  if (bias != nullptr) Set(plan.operation.get(), CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  const Factor alpha(alpha_value, dtype);
  const Factor zero(0, dtype);
  const cublasStatus_t status = cublasLtMatmul(
      lt_handle_.get(), plan.operation.get(), alpha.get(), a.data, plan.a.get(), b.data,
      plan.b.get(), zero.get(), c.data, plan.c.get(), c.data, plan.c.get(), &*plan.algorithm,
      Use(options.share_workspace ? workspace_ : lt_workspace_), workspace_bytes_, stream);
  // The heuristic's choice is not always one that the library will run.
  if (status == CUBLAS_STATUS_NOT_SUPPORTED) {
    plan.algorithm.reset();
    return false;
  }
  Check(status, kMultiply);
  return true;
}

}  // namespace aoti::shim::cuda
