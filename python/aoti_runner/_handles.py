"""What the library makes and its caller must free."""

import ctypes
from collections.abc import Callable
from typing import Any, Literal

from . import _abi
from ._errors import InvalidArgumentError, check
from ._native import Handle


def new_handle(
    make: Callable[..., Any], *arguments: Any, release: Any, needs: Any = None
) -> Handle:
    """Calls a function whose last parameter receives an object."""
    handle = Handle(ctypes.cast(release, ctypes.c_void_p).value or 0, needs)
    check(make(*arguments, handle.receiver))
    return handle


def text_from(function: Callable[..., Any], *arguments: Any) -> str:
    """Calls a function whose last parameter receives a string."""
    text = new_handle(function, *arguments, release=_abi.string_release)
    return _abi.text(ctypes.string_at(text._as_parameter_))


class Closable:
    """Holds a handle until it is closed. Those who got the handle before that keep it alive."""

    def __init__(self, handle: Handle, what: str) -> None:
        self.handle: Handle | Literal[False] = handle
        self._what = what

    def __bool__(self) -> bool:
        return bool(self.handle)

    def get(self) -> Handle:
        handle = self.handle
        if not handle:
            raise InvalidArgumentError(f"the {self._what} is closed")
        return handle

    def close(self) -> None:
        self.handle = False
