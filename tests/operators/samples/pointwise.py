"""Overloads that compiled models call for complex tensors, and Python code never does."""

import torch

from tests.operators.samples import ALL, COMPLEX, FLOATS, make, samples

aten = torch.ops.aten

_WITH_NUMBER = ("add", "sub", "mul", "div", "eq", "ne")
_UNARY = ("_conj_physical", "conj_physical", "resolve_conj", "resolve_neg", "alias", "real", "imag")


@samples(*(f"aten::{name}.Scalar" for name in _WITH_NUMBER), dtypes=(*FLOATS, *COMPLEX))
def with_number(dtype: torch.dtype) -> None:
    for name in _WITH_NUMBER:
        getattr(aten, name).Scalar(make(dtype, 3, 4).real.round().to(dtype), 2.0)
        getattr(aten, name).Scalar(make(dtype), -0.75)


@samples(*(f"aten::{name}" for name in _UNARY), dtypes=COMPLEX)
def complex_parts(dtype: torch.dtype) -> None:
    for name in _UNARY:
        getattr(aten, name).default(make(dtype, 3, 4))


@samples("aten::_neg_view", dtypes=FLOATS)
def negated_view(dtype: torch.dtype) -> None:
    aten._neg_view(make(dtype, 3, 4))


@samples("aten::copy", "prims::convert_element_type", dtypes=ALL)
def conversions(dtype: torch.dtype) -> None:
    aten.copy(make(torch.complex64, 3, 4), make(dtype, 4))
    torch.ops.prims.convert_element_type(make(dtype, 3, 4), torch.complex128)


# In half precision PyTorch rounds every step, which makes a long window less exact than ours.
@samples("aten::hann_window", dtypes=(torch.float32, torch.float64))
def windows(dtype: torch.dtype) -> None:
    for length in (-1, 0, 1, 2, 9, 400):
        aten.hann_window.default(length, dtype=dtype)
