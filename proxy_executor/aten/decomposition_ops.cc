#include "aoti_shim/cpu/linalg/lu.h"
#include "aoti_shim/cpu/linalg/matrix_exp.h"
#include "aoti_shim/cpu/linalg/qr.h"
#include "aoti_shim/cpu/linalg/spectral.h"
#include "aoti_shim/cpu/linalg/triangular.h"
#include "proxy_executor/aten/family.h"

namespace aoti::proxy {

AOTI_ATEN_NUMERICS_OPS(ops) {
  ops.Def<cpu::InverseEx>(
      "aten::linalg_inv_ex",
      "(Tensor A, *, bool check_errors=False) -> (Tensor inverse, Tensor info)");
  ops.Def<cpu::SolveEx>("aten::_linalg_solve_ex",
                        "(Tensor A, Tensor B, *, bool left=True, bool check_errors=False) -> "
                        "(Tensor result, Tensor LU, Tensor pivots, Tensor info)");
  ops.Def<cpu::Determinant>("aten::_linalg_det",
                            "(Tensor A) -> (Tensor result, Tensor LU, Tensor pivots)");
  ops.Def<cpu::SignedLogDeterminant>(
      "aten::_linalg_slogdet",
      "(Tensor A) -> (Tensor sign, Tensor logabsdet, Tensor LU, Tensor pivots)");
  ops.Def<cpu::LuFactorEx>("aten::linalg_lu_factor_ex",
                           "(Tensor A, *, bool pivot=True, bool check_errors=False) -> (Tensor LU, "
                           "Tensor pivots, Tensor info)");
  ops.Def<cpu::Lu>("aten::linalg_lu",
                   "(Tensor A, *, bool pivot=True) -> (Tensor P, Tensor L, Tensor U)");
  ops.Def<cpu::LuSolve>(
      "aten::linalg_lu_solve",
      "(Tensor LU, Tensor pivots, Tensor B, *, bool left=True, bool adjoint=False) -> Tensor");
  ops.Def<cpu::CholeskyEx>(
      "aten::linalg_cholesky_ex",
      "(Tensor self, *, bool upper=False, bool check_errors=False) -> (Tensor L, Tensor info)");
  ops.Def<cpu::SolveTriangular>(
      "aten::linalg_solve_triangular",
      "(Tensor self, Tensor B, *, bool upper, bool left=True, bool unitriangular=False) -> Tensor");
  ops.Def<cpu::Qr>("aten::linalg_qr", "(Tensor A, str mode=\"reduced\") -> (Tensor Q, Tensor R)");
  ops.Def<cpu::HouseholderProduct>("aten::linalg_householder_product",
                                   "(Tensor input, Tensor tau) -> Tensor");
  ops.Def<cpu::Eigh>("aten::_linalg_eigh",
                     "(Tensor A, str UPLO=\"L\", bool compute_v=True) -> (Tensor eigenvalues, "
                     "Tensor eigenvectors)");
  ops.Def<cpu::Eig>("aten::linalg_eig",
                    "(Tensor self) -> (Tensor eigenvalues, Tensor eigenvectors)");
  ops.Def<cpu::Eigvals>("aten::_linalg_eigvals", "(Tensor self) -> Tensor");
  ops.Def<cpu::Svd>("aten::_linalg_svd",
                    "(Tensor A, bool full_matrices=False, bool compute_uv=True, *, str? "
                    "driver=None) -> (Tensor U, Tensor S, Tensor Vh)");
  ops.Def<cpu::PseudoInverse>(
      "aten::linalg_pinv.atol_rtol_tensor",
      "(Tensor self, *, Tensor? atol=None, Tensor? rtol=None, bool hermitian=False) -> Tensor");
  ops.Def<cpu::MatrixExp>("aten::linalg_matrix_exp", "(Tensor self) -> Tensor");
}

}  // namespace aoti::proxy
