"""Stops runs from another thread."""

from . import _abi
from ._handles import new_handle


class Cancellation:
    """A request to stop the runs that are given it; see `Model.run`. Any thread may use it."""

    def __init__(self) -> None:
        self._handle = new_handle(_abi.cancellation_create, release=_abi.cancellation_release)

    def cancel(self) -> None:
        """Has each of those runs, now or later, raise `CancelledError`. It does not wait."""
        _abi.cancellation_cancel(self._handle)

    @property
    def is_cancelled(self) -> bool:
        """Whether `cancel` has been called."""
        return bool(_abi.cancellation_is_cancelled(self._handle))
