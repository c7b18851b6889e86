"""Describes a package, and tells whether it will load."""

import ctypes
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from . import _abi
from ._handles import text_from
from ._load import c_options, with_defaults
from ._ops import StrPath, as_ops
from ._weights import WeightArguments


def inspect(path: StrPath, **options: Any) -> dict[str, Any]:
    """Returns what `aoti inspect --json` prints, even for a model that cannot run here.

    Args:
        path: A package, a folder that holds an unpacked one, or a bare library. A model without
            packaged source is loaded to learn its inputs, which executes its code.
        **options: Those of `load`.
    """
    return _report(_abi.inspect, path, options)


def check(
    path: StrPath, *, manifest: StrPath | Mapping[str, Any] | None = None, **options: Any
) -> dict[str, Any]:
    """Lists every reason why `load` would refuse a model, and runs none of its code.

    Args:
        path: As for `inspect`.
        manifest: Another machine's, from `aoti abi dump`: its file, or its parsed JSON.
        **options: Those of `load`.

    Returns:
        A model's entry of `aoti check --json`. "ok" is the verdict, and "findings" are the reasons.
    """
    if isinstance(manifest, Mapping):
        return _report(_abi.check, path, options, json.dumps(manifest).encode())
    text = None if manifest is None else Path(manifest).read_bytes()
    return _report(_abi.check, path, options, text)


def _report(
    function: Callable[..., Any], path: StrPath, options: Mapping[str, Any], *more: Any
) -> dict[str, Any]:
    given = with_defaults(path, options)
    given.lend_weights = False
    ops = as_ops(given.ops, given.libtorch)
    with ops._lock, WeightArguments(given.weights or {}, lend=False) as weights:
        pointer = ctypes.byref(c_options(given, ops, weights))
        report: dict[str, Any] = json.loads(
            text_from(function, _abi.c_string(path), pointer, *more)
        )
    return report
