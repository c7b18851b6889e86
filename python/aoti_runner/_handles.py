"""Handles that the library makes, and that their user may close."""

import ctypes
from collections.abc import Callable
from typing import Any

from . import _abi
from ._errors import InvalidArgumentError, check


def new_handle(
    make: Callable[..., Any], *arguments: Any, release: Callable[..., Any], needs: Any = None
) -> _abi.Handle:
    """Calls a function whose last parameter receives an object."""
    address = ctypes.c_void_p()
    check(make(*arguments, ctypes.byref(address)))
    return _abi.Handle(address.value, release, needs)


class Closable:
    """Holds a handle until it is closed. Those who got the handle before that keep it alive."""

    def __init__(self, handle: _abi.Handle, what: str) -> None:
        self._handle: _abi.Handle | None = handle
        self._what = what

    def get(self) -> _abi.Handle:
        handle = self._handle
        if not handle:
            raise InvalidArgumentError(f"the {self._what} is closed")
        return handle

    def close(self) -> None:
        self._handle = None
