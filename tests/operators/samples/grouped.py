"""Grouped products. PyTorch takes only rows of a multiple of 16 bytes."""

import torch

from tests.operators.samples import make, samples


@samples(
    "aten::_grouped_mm", dtypes=(torch.float32, torch.bfloat16, torch.float16), any_layout=False
)
def every_pair_of_ranks(dtype: torch.dtype) -> None:
    ends = torch.tensor([8, 8, 24], dtype=torch.int32)
    grouped_mm = torch.ops.aten._grouped_mm
    grouped_mm(make(dtype, 24, 16), make(dtype, 3, 16, 8), ends)
    grouped_mm(make(dtype, 24, 16), make(dtype, 3, 8, 16).mT, ends)
    grouped_mm(make(dtype, 3, 5, 16), make(dtype, 16, 24), ends)
    grouped_mm(make(dtype, 5, 24), make(dtype, 24, 8), ends)
    grouped_mm(make(dtype, 3, 5, 16), make(dtype, 3, 16, 8))
    grouped_mm(make(dtype, 24, 16), make(dtype, 2, 16, 8), ends)
