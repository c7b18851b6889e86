"""Writes an op's schema from a Python function's annotations."""

import inspect
import types
import typing
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ._tensors import Tensor

_PLAIN = {
    np.ndarray: "Tensor",
    Tensor: "Tensor",
    int: "int",
    float: "float",
    bool: "bool",
    str: "str",
}


def _type_name(annotation: Any) -> str:
    origin, items = typing.get_origin(annotation), typing.get_args(annotation)
    if hasattr(annotation, "__value__"):  # An alias, such as numpy.typing.NDArray.
        return _type_name(annotation.__value__)
    if name := _PLAIN.get(origin or annotation):
        return name
    if origin in (list, Sequence) and items:
        return f"{_type_name(items[0])}[]"
    if origin in (typing.Union, types.UnionType) and len(items) == 2 and type(None) in items:
        return f"{_type_name(items[items[0] is type(None)])}?"
    raise TypeError(f"{annotation} is no type of an op")


def _results(annotation: Any) -> str:
    if annotation is type(None):
        return "()"
    if typing.get_origin(annotation) is tuple:
        return f"({', '.join(map(_type_name, typing.get_args(annotation)))})"
    return _type_name(annotation)


def infer_schema(name: str, function: Callable[..., Any]) -> str:
    """The types alone, so arguments are matched by position. What has no annotation is a tensor."""
    try:
        hints = typing.get_type_hints(function)
        parameters = inspect.signature(function).parameters
        taken = ", ".join(_type_name(hints.get(each, np.ndarray)) for each in parameters)
        return f"({taken}) -> {_results(hints.get('return', np.ndarray))}"
    except (TypeError, ValueError, NameError) as error:
        example = '"(Tensor x, float alpha) -> Tensor"'
        raise TypeError(f"{name}: {error}; give it a schema, such as {example}") from None
