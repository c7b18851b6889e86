"""The library's errors as exceptions. Each is also the built-in one that a caller would expect."""

import threading

from . import _abi


class Error(Exception):
    """Any failure that the runtime reports. A model stays usable after one."""


class InvalidArgumentError(Error, ValueError):
    """An argument, an option or an input is wrong."""


class NotFoundError(Error, FileNotFoundError):
    """A file or a named model does not exist."""


class BadFormatError(Error, ValueError):
    """A file is damaged, or is not what it should be."""


class UnsupportedError(Error, NotImplementedError):
    """The model needs something that this runtime or this machine lacks."""


class ModelError(Error, RuntimeError):
    """The model's own code or one of its operators failed."""


class OutOfMemoryError(Error, MemoryError):
    """The runtime could not allocate."""


class OperatingSystemError(Error, OSError):
    """The operating system refused a request."""


class RunTimeoutError(Error, TimeoutError):
    """A run was not over within its timeout."""


class CancelledError(Error, RuntimeError):
    """A run was stopped through its `Cancellation`."""


_BY_CODE = {
    1: InvalidArgumentError,
    2: NotFoundError,
    3: BadFormatError,
    4: UnsupportedError,
    5: ModelError,
    6: OutOfMemoryError,
    7: OperatingSystemError,
    9: RunTimeoutError,
    10: CancelledError,
}

# An exception cannot cross the library, so a Python op's waits here, as `cause`, until its
# run ends.
thread = threading.local()


def check(error: int | None) -> None:
    """Raises an AotiError*, and frees it."""
    if error is None:
        return
    cause = vars(thread).pop("cause", None)
    kind = _BY_CODE.get(_abi.error_code(error), Error)
    message = _abi.text(_abi.error_message(error))
    _abi.error_release(error)
    if kind is UnsupportedError and "--ops" in message:
        message += "\nFrom Python, pass ops=[LIBRARY] or ops={NAME: FUNCTION}."
    if cause is not None and not isinstance(cause, Exception):
        raise cause  # KeyboardInterrupt and its kin are not the model's failures.
    raise kind(message) from cause
