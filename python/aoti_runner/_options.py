"""Options that loads, runs and scopes share."""

import contextlib
import ctypes
import math
import operator
from collections.abc import Iterator
from typing import Any

from . import _abi
from ._errors import InvalidArgumentError, check


def checked_integer(name: str, value: int | None, bits: int = 31) -> int:
    """None is 0. ctypes would wrap a number that does not fit its field."""
    number = 0 if value is None else operator.index(value)
    if not 0 <= number < 2**bits:
        raise InvalidArgumentError(f"{name} is out of range: {number}")
    return number


def nanoseconds(timeout: float) -> int:
    """A timeout that is not positive has passed already. To the library, 0 would mean none."""
    if math.isnan(timeout):
        raise InvalidArgumentError("timeout is not a number")
    return int(min(max(float(timeout) * 1e9, 1), 2**62))


def seed_pointer(seed: int | None) -> Any:
    if seed is None:
        return None
    return ctypes.pointer(ctypes.c_uint64(checked_integer("seed", seed, bits=64)))


def observe_pointer(trace: bool | None, check_nan: bool | None, timing: bool | None) -> Any:
    on = _abi.SWITCHES
    return ctypes.pointer(
        _abi.AotiObserveOptions(trace=on[trace], check_nan=on[check_nan], timing=on[timing])
    )


@contextlib.contextmanager
def scope(
    *,
    threads: int | None = None,
    trace: bool | None = None,
    check_nan: bool | None = None,
    timing: bool | None = None,
) -> Iterator[None]:
    """Overrides options for each run that this thread makes in a `with` block. None inherits.

    Args:
        threads: For each run.
        trace: Print each operator to standard error.
        check_nan: Fail a run at its first NaN or infinity.
        timing: Add each run's time to the metrics.
    """
    options = _abi.AotiScopeOptions(
        num_threads=checked_integer("threads", threads),
        observe=observe_pointer(trace, check_nan, timing),
    )
    handle = ctypes.c_void_p()
    check(_abi.scope_begin(ctypes.byref(options), ctypes.byref(handle)))
    try:
        yield
    finally:
        check(_abi.scope_end(handle))
