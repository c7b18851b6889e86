"""The methods of one module, as the models of one package."""

import copy
import functools
import re
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

from .._errors import InvalidArgumentError


@dataclass(frozen=True)
class EntryPoint:
    """A method of a module, which `export` compiles as one model of a package.

    Attributes:
        example_inputs: Its positional arguments, or one tensor.
        example_kwargs: Its keyword arguments.
        dynamic_shapes: As torch.export.export takes them.
        method: Its name. The default is the model's.
        check: Turn it off for one that draws random numbers.
    """

    example_inputs: Any = ()
    _: KW_ONLY
    example_kwargs: Mapping[str, Any] | None = None
    dynamic_shapes: Any = None
    method: str | None = None
    check: bool = True


def are_entry_points(inputs: Any) -> bool:
    return isinstance(inputs, Mapping) and any(isinstance(x, EntryPoint) for x in inputs.values())


def method_of(model: Any, name: str, entry: EntryPoint) -> str:
    """Raises unless `entry` can be the model called `name`."""
    if not isinstance(entry, EntryPoint):
        raise TypeError(f"{name}: expected an EntryPoint, got {type(entry).__name__}")
    if not re.fullmatch(r"\w[\w.-]*", name):
        raise InvalidArgumentError(f"{name!r} cannot name a model; use letters, digits and _.-")
    method = entry.method or name
    if not callable(getattr(model, method, None)):
        raise InvalidArgumentError(f"{type(model).__name__} has no method {method}")
    return method


def calling(model: Any, method: str) -> Any:
    """A module whose `forward` is that method of `model`, and whose tensors have the same names."""
    import torch

    if method == "forward":
        return model
    target = getattr(model, method)
    function = target.forward if isinstance(target, torch.nn.Module) else target

    class Method(torch.nn.Module):
        def __deepcopy__(self, memo: Any) -> Any:
            return calling(copy.deepcopy(model, memo), method)

        def forward(self, *args: Any, **kwargs: Any) -> Any:
            return target(*args, **kwargs)

    # PyTorch names the inputs, and finds their dynamic shapes, by the signature.
    if hasattr(function, "__func__"):
        functools.update_wrapper(Method.forward, function.__func__)
    module = Method.__new__(Method)
    # So the method sees the tensors that PyTorch puts in while it traces.
    object.__setattr__(module, "__dict__", model.__dict__)
    return module
