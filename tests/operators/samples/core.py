"""Overloads that only a compiled model calls, and sizes that fill the vector loops."""

import functools

import torch

from tests.operators.samples import ALL, COMPLEX, FLOATS, INTEGERS, make, samples

aten = torch.ops.aten

_WITH_NUMBER = "bitwise_and bitwise_or bitwise_xor fmod remainder ge gt le lt"
_FUNCTIONS = """acos acosh asin asinh atan atanh ceil cos cosh erf exp exp2 expm1 floor log log10
    log1p log2 round sin sinh sqrt tan tanh trunc sigmoid silu gelu mish elu softplus"""


@samples(
    *(f"aten::{name}.Scalar" for name in _WITH_NUMBER.split()),
    "aten::div.Scalar_mode",
    "aten::clamp_max",
    dtypes=(*FLOATS, *INTEGERS),
)
def with_number(dtype: torch.dtype) -> None:
    x = make(dtype, 5, 7)
    for number in (3, 0):
        for name in _WITH_NUMBER.split():
            getattr(aten, name).Scalar(x, number)
        for mode in (None, "floor", "trunc"):
            aten.div.Scalar_mode(x, number, rounding_mode=mode)
        aten.clamp_max(x, number)


def _over_its_range(name: str, dtype: torch.dtype) -> None:
    """Each call has numbers of one magnitude, since the tolerance follows the typical result."""
    op = getattr(aten, name).default
    for scale in (1e-20, 1e-3, 0.11, 1, 9, 100, 1e6, 1e30):
        op(make(dtype, 203, low=0) * scale)
        op(make(dtype, 203, high=0) * scale)
    if name not in ("gelu", "mish", "silu"):  # PyTorch's vector code and its loop disagree there.
        op(
            torch.tensor(
                [0.0, -0.0, 1, -1, 0.5, 2.5, torch.inf, -torch.inf, torch.nan], dtype=dtype
            )
        )


for _name in _FUNCTIONS.split():
    samples(f"aten::{_name}", dtypes=FLOATS[:2])(functools.partial(_over_its_range, _name))


@samples(
    "aten::sum.dim_IntList",
    "aten::amin",
    "aten::max.dim",
    "aten::any.dims",
    dtypes=(torch.float32, torch.int64, torch.complex64),
)
def long_reductions(dtype: torch.dtype) -> None:
    x = make(dtype, 3, 67, 1100)
    for dims in ([0], [1], [2], [0, 2], [1, 2], [0, 1, 2]):
        aten.sum.dim_IntList(x, dims)
        aten.amin(x, dims)
        aten.any.dims(x.real > 8.99, dims)
        aten.max.dim(x, dims[0])


@samples("aten::mm", "aten::addmm", dtypes=(torch.float64, *COMPLEX))
def products_of_several_blocks(dtype: torch.dtype) -> None:
    a, b = make(dtype, 55, 530), make(dtype, 530, 270)
    aten.mm(a, b)
    aten.addmm(b[0], a, b, beta=2, alpha=-0.5)


@samples(
    "aten::_assert_tensor_metadata",
    "aten::lift_fresh_copy",
    "aten::resize",
    "prims::rev",
    dtypes=ALL,
)
def copies(dtype: torch.dtype) -> None:
    x = make(dtype, 3, 4)
    aten._assert_tensor_metadata(x, [3, 4], None, dtype)
    aten._assert_tensor_metadata(x, [4, 3])
    aten.lift_fresh_copy(x)
    aten.resize(x, [2, 3])
    torch.ops.prims.rev(x, [1])


@samples(
    "aten::col2im", "aten::reflection_pad3d", "aten::replication_pad3d", dtypes=(*FLOATS, *COMPLEX)
)
def patches_and_padding(dtype: torch.dtype) -> None:
    aten.col2im(make(dtype, 2, 12, 28), [7, 6], [2, 3], [2, 1], [1, 0], [1, 1])
    aten.col2im(make(dtype, 8, 6), [4, 7], [2, 2], [1, 1], [0, 0], [2, 2])
    for x in (make(dtype, 2, 3, 4, 5, 6), make(dtype, 3, 4, 5, 6)):
        aten.reflection_pad3d(x, [1, 2, 0, 3, 2, -1])
        aten.replication_pad3d(x, [1, 2, 0, 3, 2, -1])


@samples("aten::_native_batch_norm_legit_no_training", dtypes=FLOATS)
def batch_norm(dtype: torch.dtype) -> None:
    mean, variance, weight = make(dtype, 3), make(dtype, 3, low=0.1), make(dtype, 3)
    for x in (make(dtype, 2, 3, 4, 5), make(dtype, 6, 3)):
        aten._native_batch_norm_legit_no_training(x, weight, mean, mean, variance, 0.1, 1e-5)
        aten._native_batch_norm_legit_no_training(x, None, None, mean, variance, 0.1, 1e-5)


@samples(
    "aten::linalg_ldl_factor_ex", "aten::linalg_ldl_solve", dtypes=(torch.float64, torch.complex128)
)
def indefinite_matrices(dtype: torch.dtype) -> None:
    a = make(dtype, 2, 9, 9)
    for hermitian in (False, True):
        matrix = (a + (a.mH if hermitian else a.mT)) * (1.01 - torch.eye(9))
        factors, pivots, _ = torch.linalg.ldl_factor_ex(matrix, hermitian=hermitian)
        torch.linalg.ldl_solve(factors, pivots, make(dtype, 2, 9, 3), hermitian=hermitian)


@samples("aten::_weight_norm_interface", dtypes=FLOATS)
def weight_norms(dtype: torch.dtype) -> None:
    directions = make(dtype, 6, 4, 5)
    aten._weight_norm_interface(directions, make(dtype, 6, 1, 1), 0)
    aten._weight_norm_interface(directions, make(dtype, 1, 1, 5), 2)


@samples("aten::clamp", dtypes=INTEGERS)
def bounds_beyond_the_dtype(dtype: torch.dtype) -> None:
    for low, high in ((-1, 1), (-200, 300), (-(2**40), 2**40), (None, 70000), (-70000, None)):
        aten.clamp(make(dtype, 40), low, high)
