"""Runs a model's custom ops in PyTorch, to check a package before they are ported."""

import copy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from .._ops import Ops, OpsLike, as_ops
from .._reports import inspect
from .._tensors import Tensor

# By their numbers at run time.
_LAYOUTS = (
    "strided",
    "sparse_coo",
    "sparse_csr",
    "_mkldnn",
    "sparse_csc",
    "sparse_bsr",
    "sparse_bsc",
    "jagged",
)
_MEMORY_FORMATS = ("contiguous_format", "preserve_format", "channels_last", "channels_last_3d")


def with_python_kernels(package: Path, ops: OpsLike | None) -> Ops:
    """A copy of `ops`, with each custom op that the package still lacks.

    PyTorch's own operators are left out: a user would have no kernel to port for those.
    """
    import torch

    complete = copy.copy(as_ops(ops))
    for name in _missing_ops(package, complete):
        namespace, _, rest = name.partition("::")
        if namespace not in ("aten", "prims"):
            base, _, overload = rest.partition(".")
            op = getattr(getattr(getattr(torch.ops, namespace), base), overload or "default")
            complete.define(name, _as_function(op), str(op._schema))
    return complete


def _missing_ops(package: Path, ops: Ops) -> list[str]:
    return [
        op["name"] for op in inspect(package, ops=ops)["custom_ops"] if op["status"] == "missing"
    ]


def _as_function(op: Any) -> Callable[..., Any]:
    parameters = op._schema.arguments

    def call(*values: Any) -> Any:
        positional, keywords = [], {}
        for parameter, value in zip(parameters, values, strict=True):
            argument = _to_torch(value, str(parameter.real_type))
            if parameter.kwarg_only:
                keywords[parameter.name] = argument
            else:
                positional.append(argument)
        return op(*positional, **keywords)

    return call


def _to_torch(value: Any, declared: str) -> Any:
    """Undoes what `Ops.define` does to an argument. A tensor that the op may write to is shared."""
    import torch

    if value is None:
        return None
    if isinstance(value, list):
        return [_to_torch(item, declared) for item in value]
    if isinstance(value, Tensor):
        return _to_torch(value.bits, declared).view(getattr(torch, value.dtype))
    if isinstance(value, np.ndarray):
        return torch.from_numpy(value if value.flags.writeable else value.copy(order="K"))
    if "ScalarType" in declared:
        return getattr(torch, value)
    if "Layout" in declared:
        return getattr(torch, _LAYOUTS[value])
    if "MemoryFormat" in declared:
        return getattr(torch, _MEMORY_FORMATS[value])
    return torch.device(value) if "Device" in declared else value
