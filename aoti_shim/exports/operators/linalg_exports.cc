// Factorisations, and solving with them.

#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/linalg/lu.h"
#include "aoti_shim/cpu/linalg/qr.h"
#include "aoti_shim/cpu/linalg/triangular.h"

namespace aoti::shim {

AOTI_SHIM_OP(aoti_torch_cpu_cholesky_inverse,
             NeedsNumerics("aten::cholesky_inverse(Tensor self, bool upper=False) -> Tensor"),
             AtenTensorHandle factor, int32_t upper, AtenTensorHandle* out) {
  return CallOp("cholesky_inverse", cpu::CholeskyInverse, Returns(out), factor, upper != 0);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_cholesky_solve,
    NeedsNumerics("aten::cholesky_solve(Tensor self, Tensor input2, bool upper=False) -> Tensor"),
    AtenTensorHandle b, AtenTensorHandle factor, int32_t upper, AtenTensorHandle* out) {
  return CallOp("cholesky_solve", cpu::CholeskySolve, Returns(out), b, factor, upper != 0);
}

AOTI_SHIM_OP(aoti_torch_cpu_geqrf,
             NeedsNumerics("aten::geqrf(Tensor self) -> (Tensor a, Tensor tau)"),
             AtenTensorHandle a, AtenTensorHandle* reflectors, AtenTensorHandle* tau) {
  return CallOp("geqrf", cpu::Geqrf, Returns(reflectors, tau), a);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_ormqr,
    NeedsNumerics("aten::ormqr(Tensor self, Tensor input2, Tensor input3, bool left=True, bool "
                  "transpose=False) -> Tensor"),
    AtenTensorHandle reflectors, AtenTensorHandle tau, AtenTensorHandle other, int32_t left,
    int32_t transpose, AtenTensorHandle* out) {
  return CallOp("ormqr", cpu::Ormqr, Returns(out), reflectors, tau, other, left != 0,
                transpose != 0);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_lu_unpack,
    NeedsNumerics("aten::lu_unpack(Tensor LU_data, Tensor LU_pivots, bool unpack_data=True, bool "
                  "unpack_pivots=True) -> (Tensor P, Tensor L, Tensor U)"),
    AtenTensorHandle lu, AtenTensorHandle pivots, int32_t unpack_data, int32_t unpack_pivots,
    AtenTensorHandle* permutation, AtenTensorHandle* lower, AtenTensorHandle* upper) {
  return CallOp("lu_unpack", cpu::LuUnpack, Returns(permutation, lower, upper), lu, pivots,
                unpack_data != 0, unpack_pivots != 0);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_triangular_solve,
    NeedsNumerics(
        "aten::triangular_solve(Tensor self, Tensor A, bool upper=True, bool transpose=False, "
        "bool unitriangular=False) -> (Tensor solution, Tensor cloned_coefficient)"),
    AtenTensorHandle b, AtenTensorHandle a, int32_t upper, int32_t transpose, int32_t unitriangular,
    AtenTensorHandle* solution, AtenTensorHandle* copy_of_a) {
  return CallOp("triangular_solve", cpu::TriangularSolve, Returns(solution, copy_of_a), b, a,
                upper != 0, transpose != 0, unitriangular != 0);
}

}  // namespace aoti::shim
