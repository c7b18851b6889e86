"""Sizes at which transforms and factorisations change algorithm, and calls that must fail."""

import torch

from tests.operators.samples import COMPLEX, make, samples

_REAL = (torch.float32, torch.float64)
_DOUBLE = (torch.float64, torch.complex128)


@samples("aten::_fft_c2c", dtypes=COMPLEX)
def complex_transforms(dtype: torch.dtype) -> None:
    for length in (1, 2, 31, 37, 2 * 101, 400, 8 * 9 * 5 * 49, 10007):
        torch.fft.ifft(torch.fft.fft(make(dtype, 3, length), norm="ortho"))
    # With a size of 2 in place of the 5, the MKL under PyTorch writes past its own buffer.
    torch.fft.fftn(make(dtype, 5, 37, 3, 4).permute(3, 1, 0, 2), dim=(2, 1))


@samples("aten::_fft_r2c", "aten::_fft_c2r", dtypes=_REAL)
def real_transforms(dtype: torch.dtype) -> None:
    for length in (2, 6, 14, 37, 3 * 5 * 7, 2 * 101, 400, 2048):
        torch.fft.irfft(torch.fft.rfft(make(dtype, 50, length), norm="ortho"), length)
    signal = make(dtype, 2, 37, 3, 4).permute(3, 1, 0, 2)
    torch.fft.irfftn(torch.fft.rfftn(signal, dim=(3, 0, 1), norm="ortho"), dim=(3, 0, 1))


@samples(
    "aten::linalg_lu_factor_ex",
    "aten::geqrf",
    "aten::_linalg_svd",
    "aten::linalg_qr",
    dtypes=_DOUBLE,
)
def large_rectangles(dtype: torch.dtype) -> None:
    for rows, columns in ((70, 70), (90, 40), (40, 90)):
        matrices = make(dtype, 2, rows, columns)
        torch.linalg.lu_factor_ex(matrices)
        torch.geqrf(matrices)
        torch.linalg.svd(matrices)
        torch.linalg.qr(matrices)


@samples("aten::linalg_cholesky_ex", "aten::linalg_inv_ex", "aten::_linalg_eigh", dtypes=_DOUBLE)
def large_definite_matrices(dtype: torch.dtype) -> None:
    factor = make(dtype, 3, 75, 150)
    matrices = factor @ factor.mH
    torch.linalg.cholesky_ex(matrices)
    torch.linalg.cholesky_ex(matrices, upper=True)
    torch.linalg.inv_ex(matrices)
    torch.linalg.eigh(matrices)


@samples("aten::linalg_cholesky_ex", "aten::linalg_inv_ex", "aten::_linalg_solve_ex", dtypes=_REAL)
def singular_matrices(dtype: torch.dtype) -> None:
    matrix = torch.ones(3, 3, dtype=dtype)
    torch.linalg.cholesky_ex(matrix, check_errors=True)
    torch.linalg.inv_ex(matrix, check_errors=True)
    torch.ops.aten._linalg_solve_ex(matrix, matrix, check_errors=True)


@samples("aten::_linalg_check_errors", dtypes=(torch.int32,))
def checked_codes(dtype: torch.dtype) -> None:
    for codes in ([0, 0], [0, 2]):
        info = torch.tensor(codes, dtype=dtype)
        torch.ops.aten._linalg_check_errors(info, "linalg.inv", is_matrix=False)


@samples("aten::_linalg_eigvals", dtypes=(*_REAL, *COMPLEX))
def eigenvalues_alone(dtype: torch.dtype) -> None:
    for size in (0, 1, 6):
        torch.ops.aten._linalg_eigvals(make(dtype, 2, size, size))
