"""Calls a Python function as a custom op.

The function gets copies of its tensors, as it or a traceback may keep them beyond the call.
"""

import contextlib
import ctypes
import enum
import numbers
import signal
import threading
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np

from . import _abi, _errors, _tensors

_DEVICES = {0: "cpu", 1: "cuda", 12: "xpu", 13: "mps", 14: "meta", 19: "mtia", 20: "privateuseone"}


class Kind(enum.IntEnum):
    """AotiValueKind."""

    NONE = 0
    TENSOR = 1
    INT = 2
    FLOAT = 3
    BOOL = 4
    STRING = 5
    DTYPE = 6
    LAYOUT = 7
    MEMORY_FORMAT = 8
    DEVICE = 9
    INT_LIST = 10
    FLOAT_LIST = 11
    LIST = 12


_ITEMS: dict[int, Any] = {
    Kind.INT_LIST: ctypes.c_int64,
    Kind.FLOAT_LIST: ctypes.c_double,
    Kind.LIST: _abi.AotiValue,
}


class _RefusedError(Exception):
    """The host has recorded why."""


class _Call:
    def __init__(self, context: Any) -> None:
        self._context = context
        self._host = context.contents.host.contents
        self._written: list[tuple[np.ndarray, np.ndarray]] = []

    def run(self, function: Callable[..., Any], arguments: list[_abi.AotiValue]) -> None:
        returned = function(*map(self._argument, arguments))
        for original, copy in self._written:
            original[...] = copy
        if isinstance(returned, tuple):
            for index, result in enumerate(returned):
                self._set(index, result)
        elif returned is not None:
            self._set(0, returned)

    def fail(self, error: BaseException) -> None:
        _errors.note_cause(error)
        message = type(error).__name__
        with contextlib.suppress(Exception):
            message += f": {error}"
        self._host.fail(self._context, message.encode(errors="backslashreplace"))

    def _argument(self, value: _abi.AotiValue) -> Any:
        payload = value.as_
        match value.kind:
            case Kind.NONE:
                return None
            case Kind.TENSOR:
                return self._copy_of(payload.pointer)
            case Kind.FLOAT:
                return payload.real
            case Kind.BOOL:
                return bool(payload.integer)
            case Kind.STRING:
                return _abi.text(ctypes.string_at(payload.pointer, value.size))
            case Kind.DTYPE:
                return _tensors.BY_NUMBER[payload.integer].name
            case Kind.DEVICE:
                index = payload.device.index
                return _DEVICES[payload.device.type] + (f":{index}" if index >= 0 else "")
            case Kind.INT_LIST | Kind.FLOAT_LIST | Kind.LIST:
                items = (_ITEMS[value.kind] * value.size).from_address(payload.pointer or 0)
                return list(map(self._argument, items) if value.kind == Kind.LIST else items)
        return payload.integer

    def _copy_of(self, address: int) -> Any:
        original, dtype = _tensors.view(address)
        copy = original.copy(order="K")
        if _abi.DLManagedTensorVersioned.from_address(address).flags & _abi.DLPACK_READ_ONLY:
            copy.flags.writeable = False  # A write would be lost.
        else:
            self._written.append((original, copy))
        return _tensors.typed(copy, dtype)

    def _set(self, index: int, result: Any) -> None:
        keep: list[Any] = []
        value = _abi.AotiValue(Kind.NONE)
        if isinstance(result, numbers.Integral) and not isinstance(result, np.generic):
            value = _abi.AotiValue(Kind.INT, 0, _abi.Payload(integer=result))
        elif result is not None:
            tensors = result if isinstance(result, list) else [result]
            # All are checked before any is allocated.
            views = [_tensors.view(_tensors.borrow(t, f"result {index}", keep)) for t in tensors]
            items = self._copies_of(views)
            listed = _abi.Payload(pointer=ctypes.addressof(items))
            value = _abi.AotiValue(Kind.LIST, len(items), listed) if tensors is result else items[0]
        if self._host.set_result(self._context, index, value) != 0:
            raise _RefusedError

    def _copies_of(self, views: list[tuple[np.ndarray, _tensors.DType]]) -> Any:
        """An array of AotiValue that the host is to own. Each keeps the order of its axes."""
        items = (_abi.AotiValue * len(views))()
        try:
            for item, (source, dtype) in zip(items, views, strict=True):
                dims = ctypes.c_int64 * source.ndim
                strides = [step // source.itemsize for step in np.empty_like(source).strides]
                layout = dims(*source.shape), dims(*strides) if source.size else None
                if self._host.allocate(
                    self._context, dtype.number, source.ndim, *layout, ctypes.byref(item.as_)
                ):
                    raise _RefusedError
                item.kind = Kind.TENSOR
                _tensors.view(item.as_.pointer)[0][...] = source
        except BaseException:
            for item in items:
                if item.as_.pointer:
                    _tensors.adopt(item.as_.pointer)
            raise
        return items


def as_op_function(function: Callable[..., Any]) -> Any:
    """An AotiOpFunction, which must be kept for as long as it can be called."""

    def call(_state: int, context: Any, arguments: Any, count: int) -> int:
        op_call = _Call(context)
        try:
            op_call.run(function, arguments[:count] if count else [])
        except _RefusedError:
            return 1
        except BaseException as error:
            op_call.fail(error)
            return 1
        return 0

    return _abi.OpFunction(call)


def guarding_callbacks(run: Callable[..., Any]) -> Callable[..., Any]:
    """Wraps a native call that calls back, so that Ctrl-C raises only where that is caught.

    Python would raise as a callback begins, where ctypes drops the exception and makes up a status.
    """

    def guarded(*arguments: Any) -> Any:
        usual = signal.getsignal(signal.SIGINT)
        if threading.current_thread() is not threading.main_thread() or not callable(usual):
            return run(*arguments)
        deferred = []

        def on_interrupt(number: int, frame: Any) -> None:
            if any(each.f_code is _Call.run.__code__ for each, _ in traceback.walk_stack(frame)):
                usual(number, frame)
            else:
                deferred.append(number)

        signal.signal(signal.SIGINT, on_interrupt)
        try:
            return run(*arguments)
        finally:
            signal.signal(signal.SIGINT, usual)
            if deferred:
                signal.raise_signal(signal.SIGINT)

    return guarded
