"""Sizes at which sorting changes algorithm, NaNs, and calls that must be refused."""

import torch

from tests.operators.samples import FLOATS, INTEGERS, make, samples

aten = torch.ops.aten


def _with_specials(dtype: torch.dtype, *sizes: int) -> torch.Tensor:
    x = make(dtype, *sizes)
    if dtype.is_floating_point:
        x[0, 1::7] = torch.tensor(float("nan"))
        x[1, 2:6] = torch.tensor([float("inf"), -float("inf"), 0.0, -0.0])
    return x


@samples("aten::sort.stable", "aten::topk", dtypes=(*FLOATS, *INTEGERS))
def long_rows(dtype: torch.dtype) -> None:
    x = _with_specials(dtype, 12, 3001)
    for descending in (False, True):
        aten.sort.stable(x, stable=True, descending=descending)
        for k in (0, 1, 40, 500, 3002):
            aten.topk(x, k, -1, descending)


@samples(
    "aten::median.dim",
    "aten::nanmedian.dim",
    "aten::kthvalue",
    "aten::cummax",
    "aten::cummin",
    "aten::logcumsumexp",
    "aten::_unique2",
    "aten::_unique",
)
def special_values(dtype: torch.dtype) -> None:
    x = _with_specials(dtype, 3, 20)
    for op in (aten.median.dim, aten.nanmedian.dim, aten.cummax, aten.cummin, aten.logcumsumexp):
        op(x, 1)
    aten.kthvalue(x, 19)
    aten.kthvalue(x, 21)
    aten._unique2(x, True, False, True)
    aten._unique(x[1:].round(), True, True)


@samples("aten::unique_dim_consecutive", "aten::unique_dim", dtypes=(torch.float32, torch.int64))
def repeated_slices(dtype: torch.dtype) -> None:
    x = make(torch.int64, 9, 2, 1, low=0, high=2).to(dtype)
    for dim in (0, 1, -1, 3):
        aten.unique_dim_consecutive(x, dim, True, True)
        aten.unique_dim(x, dim, True, True, True)


@samples("aten::bincount", "aten::searchsorted.Tensor", "aten::segment_reduce", "aten::histc")
def out_of_range(dtype: torch.dtype) -> None:
    x = torch.arange(3, dtype=dtype)
    aten.bincount(torch.tensor([1, -1]))
    aten.searchsorted.Tensor(x, x, sorter=torch.tensor([0, 1, 3]))
    aten.segment_reduce(x, "sum", lengths=torch.tensor([2, 2]))
    aten.histc(x, 0)
    aten.histc(x, 4, 2, 1)
