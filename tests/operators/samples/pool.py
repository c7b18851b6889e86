"""Pooling in both layouts, with enough channels and rows for vectors and threads."""

import functools
from collections.abc import Iterator

import torch

from tests.operators.samples import FLOATS, make, samples

aten = torch.ops.aten


def _inputs(dtype: torch.dtype, axes: int) -> Iterator[torch.Tensor]:
    planar = make(dtype, 2, 19, *((41, 37) if axes == 2 else (9, 12, 11)))
    planar[0, 1, 3, 3] = torch.nan
    interleaved = planar.movedim(1, -1).contiguous().movedim(-1, 1)
    yield from (planar, interleaved, interleaved[0], planar[:0])


def _pool(axes: int, name: str, dtype: torch.dtype) -> None:
    op = getattr(aten, name)
    ones, twos, threes = [1] * axes, [2] * axes, [3] * axes
    for x in _inputs(dtype, axes):
        if "adaptive" in name:
            op(x, [5, 1, 13][:axes])
        elif "fractional" in name:
            op(x, twos, [5] * axes, make(dtype, 2, 19, axes, low=0, high=0.9))
        elif "unpool" in name:
            plane = x.shape[-axes:]
            indices = (2 * torch.randperm(plane.numel())).view(plane).expand_as(x)
            sizes = [2 * plane[0], *plane[1:]]
            op(x, indices, sizes, *([twos, ones] if axes == 3 else []))
        elif "avg" in name:
            op(x, threes, twos, ones, True, True)
            op(x, threes, twos, ones, True, False)
        else:
            op(x, threes, twos, ones, twos, True)


for _axes in (2, 3):
    for _name in (
        f"avg_pool{_axes}d",
        f"_adaptive_avg_pool{_axes}d",
        f"max_pool{_axes}d_with_indices",
        f"adaptive_max_pool{_axes}d",
        f"fractional_max_pool{_axes}d",
        f"max_unpool{_axes}d",
    ):
        samples(f"aten::{_name}", dtypes=FLOATS)(functools.partial(_pool, _axes, _name))
