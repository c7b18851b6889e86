#include "aoti_shim/cpu/linalg/ldl.h"
#include "aoti_shim/cpu/linalg/lu.h"
#include "aoti_shim/cpu/linalg/matrix_exp.h"
#include "aoti_shim/cpu/linalg/qr.h"
#include "aoti_shim/cpu/linalg/spectral.h"
#include "aoti_shim/cpu/linalg/triangular.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_NUMERICS_OPS(ops) {
  ops.Def("aten::linalg_inv_ex", cpu::InverseEx,
          "(Tensor A, *, bool check_errors=False) -> (Tensor inverse, Tensor info)");
  ops.Def("aten::_linalg_solve_ex", cpu::SolveEx,
          "(Tensor A, Tensor B, *, bool left=True, bool check_errors=False) -> "
          "(Tensor result, Tensor LU, Tensor pivots, Tensor info)");
  ops.Def("aten::_linalg_det", cpu::Determinant,
          "(Tensor A) -> (Tensor result, Tensor LU, Tensor pivots)");
  ops.Def("aten::_linalg_slogdet", cpu::SignedLogDeterminant,
          "(Tensor A) -> (Tensor sign, Tensor logabsdet, Tensor LU, Tensor pivots)");
  ops.Def("aten::linalg_lu_factor_ex", cpu::LuFactorEx,
          "(Tensor A, *, bool pivot=True, bool check_errors=False) -> (Tensor LU, "
          "Tensor pivots, Tensor info)");
  ops.Def("aten::linalg_lu", cpu::Lu,
          "(Tensor A, *, bool pivot=True) -> (Tensor P, Tensor L, Tensor U)");
  ops.Def("aten::linalg_lu_solve", cpu::LuSolve,
          "(Tensor LU, Tensor pivots, Tensor B, *, bool left=True, bool adjoint=False) -> Tensor");
  ops.Def("aten::linalg_cholesky_ex", cpu::CholeskyEx,
          "(Tensor self, *, bool upper=False, bool check_errors=False) -> (Tensor L, Tensor info)");
  ops.Def(
      "aten::linalg_solve_triangular", cpu::SolveTriangular,
      "(Tensor self, Tensor B, *, bool upper, bool left=True, bool unitriangular=False) -> Tensor");
  ops.Def("aten::linalg_qr", cpu::Qr, "(Tensor A, str mode=\"reduced\") -> (Tensor Q, Tensor R)");
  ops.Def("aten::linalg_householder_product", cpu::HouseholderProduct,
          "(Tensor input, Tensor tau) -> Tensor");
  ops.Def("aten::_linalg_eigh", cpu::Eigh,
          "(Tensor A, str UPLO=\"L\", bool compute_v=True) -> (Tensor eigenvalues, "
          "Tensor eigenvectors)");
  ops.Def("aten::linalg_eig", cpu::Eig,
          "(Tensor self) -> (Tensor eigenvalues, Tensor eigenvectors)");
  ops.Def("aten::_linalg_eigvals", cpu::Eigvals, "(Tensor self) -> Tensor");
  ops.Def("aten::_linalg_svd", cpu::Svd,
          "(Tensor A, bool full_matrices=False, bool compute_uv=True, *, str? "
          "driver=None) -> (Tensor U, Tensor S, Tensor Vh)");
  ops.Def("aten::linalg_pinv.atol_rtol_tensor", cpu::PseudoInverse,
          "(Tensor self, *, Tensor? atol=None, Tensor? rtol=None, bool hermitian=False) -> Tensor");
  ops.Def("aten::linalg_matrix_exp", cpu::MatrixExp, "(Tensor self) -> Tensor");
  ops.Def("aten::linalg_ldl_factor_ex", cpu::LdlFactorEx,
          "(Tensor self, *, bool hermitian=False, bool check_errors=False) -> (Tensor LD, Tensor "
          "pivots, Tensor info)");
  ops.Def("aten::linalg_ldl_solve", cpu::LdlSolve,
          "(Tensor LD, Tensor pivots, Tensor B, *, bool hermitian=False) -> Tensor");
  ops.Def("aten::linalg_matrix_sqrth", cpu::HermitianSqrt, "(Tensor self) -> Tensor");
  ops.Def("aten::linalg_polar", cpu::PolarDecomposition, "(Tensor A) -> (Tensor U, Tensor H)");
}

}  // namespace aoti::proxy
