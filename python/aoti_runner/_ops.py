"""Supplies the custom ops that a model calls."""

import ctypes
import os
import threading
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeAlias

from . import _abi, _native
from ._errors import check
from ._handles import new_handle
from ._op_schema import infer_schema

StrPath: TypeAlias = str | os.PathLike[str]
Functions: TypeAlias = Mapping[str, Callable[..., Any]]


class Ops:
    """A set of custom ops. A model keeps those that the set held when it was loaded.

    Args:
        libtorch: The folder of a libtorch, or of the `torch` package. Operators that the runtime
            lacks then run there, and libraries may use its C++ API.

    Attributes:
        libraries: The paths that were loaded.
        functions: Each op that is a Python function, with its schema.
    """

    def __init__(self, *sources: StrPath | Functions, libtorch: StrPath | None = None) -> None:
        self._handle = new_handle(_abi.ops_create, release=_abi.ops_release, needs=[])
        self._lock = threading.RLock()  # The set may not change during a load.
        self.libraries: list[str] = []
        self.functions: dict[str, tuple[Callable[..., Any], str]] = {}
        self.libtorch = None if libtorch is None else os.path.realpath(libtorch)
        if libtorch is not None:
            check(_abi.ops_use_libtorch(self._handle, _abi.c_string(libtorch)))
        for source in sources:
            if isinstance(source, Mapping):
                for name, function in source.items():
                    self.define(name, function)
            else:
                self.load_library(source)

    def load_library(self, path: StrPath) -> None:
        """Adds the plugin or other op library at `path`. This executes its code."""
        with self._lock:
            check(_abi.ops_load_library(self._handle, _abi.c_string(path)))
            self.libraries.append(os.path.realpath(path))

    def define(self, name: str, function: Callable[..., Any], schema: str | None = None) -> None:
        """Adds a Python function as the op `name`, such as "demo::scale".

        Args:
            function: Gets tensors as NumPy arrays over the model's own memory. It may return any
                DLPack tensors, with several results as a tuple.
            schema: In PyTorch's syntax: "(Tensor(a!) x, *, float alpha=1.0) -> ()". The default
                comes from the function's annotations.
        """
        schema = schema or infer_schema(name, function)
        definition = _abi.AotiOpDefinition(
            name=_abi.c_string(name),
            schema=_abi.c_string(schema),
            function=_native.CALL_OP,
            state=id(function),
        )
        with self._lock:
            self._handle.needs.append(function)
            check(_abi.ops_define(self._handle, ctypes.byref(definition)))
            self.functions[name] = function, schema

    def _recipe(self) -> tuple[list[str], dict[str, Any], str | None]:
        return list(self.libraries), dict(self.functions), self.libtorch

    @staticmethod
    def _from_recipe(
        libraries: Iterable[StrPath], functions: Mapping[str, Any], libtorch: StrPath | None
    ) -> "Ops":
        ops = Ops(*libraries, libtorch=libtorch)
        for name, (function, schema) in functions.items():
            ops.define(name, function, schema)
        return ops

    def __reduce__(self) -> Any:
        return Ops._from_recipe, self._recipe()


#: An `Ops`, a library's path, Python functions by the ops' names, or a list of the last two.
OpsLike: TypeAlias = Ops | StrPath | Functions | Iterable[StrPath | Functions]


def as_ops(ops: OpsLike | None, libtorch: StrPath | None = None) -> Ops:
    if isinstance(ops, Ops):
        return ops if libtorch is None else Ops._from_recipe(ops.libraries, ops.functions, libtorch)
    sources = [ops] if isinstance(ops, str | os.PathLike | Mapping) else ops or ()
    return Ops(*sources, libtorch=libtorch)
