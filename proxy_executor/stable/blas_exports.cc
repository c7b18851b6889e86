// The matrix products on raw memory behind torch/csrc/stable/cpublas.h.

#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/checks/arguments.h"
#include "aoti_shim/core/copy.h"
#include "aoti_shim/core/views.h"
#include "aoti_shim/cpu/gemm/matmul.h"
#include "aoti_shim/cpu/pointwise/unary.h"
#include "aoti_shim/threads/parallel.h"

namespace aoti::proxy::stable {
namespace {

namespace cpu = shim::cpu;
using shim::Tensor;

enum Transposition : uint8_t { kAsItIs, kTransposed, kConjugateTransposed };

Tensor RowMajor(const void* data, DType dtype, int64_t rows, int64_t columns, int64_t leading) {
  return Tensor::Borrow(const_cast<void*>(data), dtype, {rows, columns}, {leading, 1});
}

// In the VNNI layout, each four bytes hold one column's elements from successive rows.
Tensor FromVnni(const void* data, DType dtype, int64_t rows, int64_t columns, int64_t leading) {
  const int64_t group = 4 / static_cast<int64_t>(ElementSize(dtype));
  const int64_t groups = shim::CeilDiv(rows, group);
  const Tensor grouped = Tensor::Borrow(const_cast<void*>(data), dtype, {groups, group, columns},
                                        {leading * group, 1, group});
  return Narrow(Reshape(grouped, {groups * group, columns}), 0, 0, rows);
}

// The matrix of `rows` and `columns` that BLAS's arguments describe.
Tensor ColumnMajor(const void* data, DType dtype, int64_t rows, int64_t columns, int64_t leading,
                   int32_t transposition) {
  if (transposition == kAsItIs)
    return Transpose(RowMajor(data, dtype, columns, rows, leading), 0, 1);
  cpu::Require(transposition == kTransposed || transposition == kConjugateTransposed,
               "there is no transposition ", transposition);
  const Tensor matrix = RowMajor(data, dtype, rows, columns, leading);
  return transposition == kConjugateTransposed && IsComplex(dtype) ? cpu::Conjugate(matrix)
                                                                   : matrix;
}

// c = beta * c + alpha * a b, summed in the dtype of `c`.
void Accumulate(const Tensor& c, const Tensor& a, const Tensor& b, double beta, double alpha) {
  cpu::AddmmOut(c, c, Cast(a, c.dtype()), Cast(b, c.dtype()), beta, alpha);
}

bool IsNarrowFloat(DType dtype) {
  return !IsInteger(dtype) && !IsBool(dtype) && ElementSize(dtype) < sizeof(float);
}

}  // namespace

AOTI_SHIM_FUNCTION(int32_t, torch_transpose_type_no_transpose) { return kAsItIs; }
AOTI_SHIM_FUNCTION(int32_t, torch_transpose_type_transpose) { return kTransposed; }
AOTI_SHIM_FUNCTION(int32_t, torch_transpose_type_conj_transpose) { return kConjugateTransposed; }

AOTI_SHIM_FUNCTION(AOTITorchError, torch_cpublas_brgemm, int64_t m, int64_t n, int64_t k,
                   int64_t ld_a, int64_t ld_b, int64_t ld_c, int32_t dtype_a, int32_t dtype_b,
                   int32_t dtype_c, bool add_to_c, const void* a, const void* b, void* c,
                   bool is_vnni) {
  return shim::Guard("brgemm", [&] {
    const DType left = shim::ToDType(dtype_a);
    const DType right = shim::ToDType(dtype_b);
    const DType sum = shim::ToDType(dtype_c);
    const auto is_byte = [](DType type) { return type == DType::kInt8 || type == DType::kUInt8; };
    const bool floats =
        sum == DType::kFloat32 && left == right && (left == sum || IsNarrowFloat(left));
    cpu::Require(floats || (sum == DType::kInt32 && is_byte(left) && is_byte(right)),
                 "cannot multiply ", left, " by ", right, " into ", sum);
    Accumulate(RowMajor(c, sum, m, n, ld_c), RowMajor(a, left, m, k, ld_a),
               (is_vnni ? FromVnni : RowMajor)(b, right, k, n, ld_b), add_to_c ? 1 : 0, 1);
  });
}

// The product above keeps no state of the processor's.
AOTI_SHIM_FUNCTION(AOTITorchError, torch_cpublas_brgemm_release, bool /*is_vnni*/) {
  return shim::kSuccess;
}

// It packs its operands itself, so a caller would gain nothing by doing that.
AOTI_SHIM_FUNCTION(AOTITorchError, torch_cpublas_could_pack, int32_t /*dtype*/, bool* out) {
  *out = false;
  return shim::kSuccess;
}

AOTI_SHIM_FUNCTION(AOTITorchError, torch_cpublas_gemm_no_downcast_float64, int32_t device_type,
                   int32_t dtype, int32_t transpose_a, int32_t transpose_b, int64_t m, int64_t n,
                   int64_t k, double alpha, const void* a, int64_t ld_a, const void* b,
                   int64_t ld_b, double beta, void* c, int64_t ld_c) {
  return shim::Guard("gemm_no_downcast", [&] {
    cpu::Require(device_type == AOTI_DEVICE_CPU, "it runs on the CPU alone");
    const DType type = shim::ToDType(dtype);
    Accumulate(ColumnMajor(c, IsNarrowFloat(type) ? DType::kFloat32 : type, m, n, ld_c, kAsItIs),
               ColumnMajor(a, type, m, k, ld_a, transpose_a),
               ColumnMajor(b, type, k, n, ld_b, transpose_b), beta, alpha);
  });
}

}  // namespace aoti::proxy::stable
