"""What the compiled part calls, by these names, for all that is rare."""

import functools
import os
import sys
import threading
from typing import Any

import numpy as np

from . import _errors, _native, _tensors

_DEVICES = {0: "cpu", 1: "cuda", 12: "xpu", 13: "mps", 14: "meta", 19: "mtia", 20: "privateuseone"}

ndarray = np.ndarray
asarray = np.asarray
check = _errors.check
invalid_argument = _errors.InvalidArgumentError
thread = _errors.thread
borrow = _tensors.borrow
typed = _tensors.typed


@functools.lru_cache(maxsize=64)
def library_of(kind: type) -> tuple[Any, Any, Any, Any]:
    """The class's DLPack exchange, `is_neg` and `is_conj`, and its library's `from_dlpack`.

    Each is None if it lacks that. An exchange is not inherited, as a subclass may hold its elements
    in a way of its own.
    """
    return (
        vars(kind).get("__dlpack_c_exchange_api__"),
        getattr(kind, "is_neg", None),
        getattr(kind, "is_conj", None),
        _tensors.converter_for(kind),
    )


def dtype_name(number: int) -> str:
    return _tensors.BY_NUMBER[number].name


def device_name(kind: int, index: int) -> str:
    return _DEVICES[kind] + (f":{index}" if index >= 0 else "")


def write_back(copies: list[tuple[Any, Any]]) -> None:
    """Takes (original, copy) for each argument that an op got a copy of and may have written to."""
    for pair in copies:
        original, copy = (getattr(each, "bits", each) for each in pair)
        original[...] = copy


def connect() -> None:
    _native.connect(sys.modules[__name__])
    _native.set_main_thread(threading.main_thread().ident or 0)
    os.register_at_fork(after_in_child=lambda: _native.set_main_thread(threading.get_ident()))
