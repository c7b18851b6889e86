"""Hand-written samples, for what op_db does not reach. Each module here holds one family."""

import dataclasses
import functools
import importlib
import pkgutil
from collections.abc import Callable, Sequence
from typing import Any

import torch

from tests.operators.calls import Call
from tests.operators.recorder import Recorder

FLOATS = (torch.float32, torch.float64, torch.float16, torch.bfloat16)
COMPLEX = (torch.complex64, torch.complex128)
INTEGERS = (torch.uint8, torch.int8, torch.int16, torch.int32, torch.int64)
ALL = (*FLOATS, *COMPLEX, *INTEGERS, torch.bool)

Sampler = Callable[[torch.dtype], Any]


@dataclasses.dataclass(frozen=True)
class _Entry:
    sampler: Sampler
    ops: Sequence[str]
    dtypes: Sequence[torch.dtype]
    any_layout: bool


_entries: list[_Entry] = []


def samples(
    *ops: str, dtypes: Sequence[torch.dtype] = (torch.float32,), any_layout: bool = True
) -> Callable[[Sampler], Sampler]:
    """Marks a function that calls `ops`, such as "aten::sort.stable", for a given dtype.

    A call that PyTorch refuses returns None, and the runtime must refuse it too. With
    `any_layout`, each call is also tried with non-contiguous tensors.
    """

    def register(sampler: Sampler) -> Sampler:
        _entries.append(_Entry(sampler, ops, dtypes, any_layout))
        return sampler

    return register


def make(dtype: torch.dtype, *sizes: int, **options: Any) -> torch.Tensor:
    """A random tensor. The options, such as `low` and `high`, are those of make_tensor."""
    return torch.testing.make_tensor(sizes, dtype=dtype, device="cpu", **options)


def small(dtype: torch.dtype, *sizes: int) -> torch.Tensor:
    return make(dtype, *sizes, low=-1, high=1)


@functools.cache
def _import_families() -> None:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")


def hand_written_calls(target: str) -> list[Call]:
    _import_families()
    result = []
    for entry in _entries:
        for dtype in entry.dtypes if target in entry.ops else ():
            torch.manual_seed(0)
            with torch.inference_mode(), Recorder(target, may_fail=entry.ops) as recorder:
                entry.sampler(dtype)
            result += [Call(call.arguments, entry.any_layout) for call in recorder.calls]
    return result
