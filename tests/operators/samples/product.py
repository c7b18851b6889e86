"""Products, distances and norms: fused forms, and sizes that are sliced or threaded."""

import torch

from tests.operators.samples import FLOATS, make, samples

aten = torch.ops.aten


@samples("aten::_addmm_activation", dtypes=FLOATS)
def addmm_activation(dtype: torch.dtype) -> None:
    for use_gelu in (False, True):
        operands = [make(dtype, *sizes, low=-1, high=1) for sizes in ((7,), (5, 3), (3, 7))]
        aten._addmm_activation(*operands, beta=0.5, alpha=2, use_gelu=use_gelu)


@samples("aten::_trilinear")
def bilinear_in_slices(dtype: torch.dtype) -> None:
    x, weight, y = make(dtype, 300, 5), make(dtype, 65, 5, 64), make(dtype, 300, 64)
    aten._trilinear(x, weight, y, [1, 3], [0], [1, 2], [2, 3])


@samples("aten::_cdist_forward", "aten::_pdist_forward")
def many_rows(dtype: torch.dtype) -> None:
    for p in (1, 2):
        aten._cdist_forward(make(dtype, 3, 51, 33), make(dtype, 45, 33), p, 2)
        aten._pdist_forward(make(dtype, 101, 33), p)
