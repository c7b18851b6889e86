"""Turns the samples of an OpInfo into modules that can be exported."""

import itertools
from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch.fx.experimental.proxy_tensor import make_fx
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode

SWEEPS = ("forward", "complex", "gradient")
_SAMPLES_READ = 200

Function = Callable[..., Any]
Program = tuple[torch.nn.Module, tuple[torch.Tensor, ...]]


class _Module(torch.nn.Module):
    def __init__(self, function: Function) -> None:
        super().__init__()
        self._function = function

    def forward(self, *tensors: torch.Tensor) -> Any:
        return self._function(*tensors)


class _Footprint(TorchDispatchMode):
    """The operators that a call reaches, and the kinds of their arguments."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: set[tuple[Any, ...]] = set()

    def __torch_dispatch__(self, op: Any, _types: Any, args: Any = (), kwargs: Any = None) -> Any:
        values = pytree.tree_leaves((args, kwargs))
        self.calls.add((op, *(x if isinstance(x, str) else "j" for x in values if _steers(x))))
        return op(*args, **kwargs or {})


def _steers(value: Any) -> bool:
    return isinstance(value, str | complex)


def dtype_of(info: Any, sweep: str) -> torch.dtype | None:
    """None if the operator has no place in this sweep."""
    if sweep == "gradient" and not info.supports_autograd:
        return None
    wanted = [torch.complex64] if sweep == "complex" else [torch.float32]
    if sweep == "forward":
        wanted += [torch.int64, torch.bool]
    return next((x for x in wanted if x in info.supported_dtypes("cpu")), None)


def _of_tensors(info: Any, sample: Any) -> tuple[Function, tuple[torch.Tensor, ...]]:
    """The sample as a function of its tensors alone."""
    values, spec = pytree.tree_flatten((sample.input, sample.args, sample.kwargs))

    def function(*tensors: torch.Tensor) -> Any:
        given = iter(tensors)
        filled = [next(given) if isinstance(x, torch.Tensor) else x for x in values]
        first, args, kwargs = pytree.tree_unflatten(filled, spec)
        return tuple(pytree.tree_leaves(info.op(first, *args, **kwargs)))

    return function, tuple(x.detach() for x in values if isinstance(x, torch.Tensor))


def _gradient(function: Function, wanted: list[bool]) -> Function:
    def gradient(*tensors: torch.Tensor) -> Any:
        inputs = [x.detach().requires_grad_(flag) for x, flag in zip(tensors, wanted, strict=True)]
        total = sum(
            (y * y).abs().sum() for y in function(*inputs) if getattr(y, "requires_grad", False)
        )
        sources = [x for x in inputs if x.requires_grad]
        found = torch.autograd.grad(total, sources, allow_unused=True)
        return tuple(x for x in found if x is not None)

    return gradient


def _is_trivial(sample: Any) -> bool:
    """The compiler leaves out the operators of a tensor with one element or none."""
    values = pytree.tree_leaves((sample.input, sample.args, sample.kwargs))
    counts = [x.numel() for x in values if isinstance(x, torch.Tensor)]
    return 0 in counts or max(counts, default=2) == 1


def programs(info: Any, sweep: str, every_sample: bool) -> Iterator[Callable[[], Program]]:
    """A maker for each sample that PyTorch can run; unless all are asked for, only for one that
    reaches a new operator. A maker raises if its sample cannot be traced."""
    torch.manual_seed(0)
    differentiates = sweep == "gradient"
    samples = info.sample_inputs("cpu", dtype_of(info, sweep), differentiates, set_seed=False)
    reached: set[tuple[Any, ...]] = set()
    for sample in sorted(itertools.islice(samples, _SAMPLES_READ), key=_is_trivial):
        function, tensors = _of_tensors(info, sample)
        if differentiates:
            given = pytree.tree_leaves((sample.input, sample.args, sample.kwargs))
            wanted = [x.requires_grad for x in given if isinstance(x, torch.Tensor)]
            function = _gradient(function, wanted)
        try:
            with _Footprint() as footprint:
                function(*(x.clone() for x in tensors))
        except Exception:
            continue
        if every_sample or not footprint.calls <= reached:
            reached |= footprint.calls
            yield _maker(function, tensors, differentiates)


def _maker(
    function: Function, tensors: tuple[torch.Tensor, ...], trace: bool
) -> Callable[[], Program]:
    return lambda: (make_fx(function)(*tensors) if trace else _Module(function), tensors)
