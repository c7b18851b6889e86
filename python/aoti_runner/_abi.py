"""The C API, as ctypes sees it. The headers in include/aoti/c give the contracts.

A run, and all that the library calls back, goes through `_native` instead, which this loads.
"""

import ctypes
import importlib.machinery
import importlib.util
import os
import sys
from collections.abc import Callable
from ctypes import (
    POINTER,
    c_char_p,
    c_int32,
    c_int64,
    c_size_t,
    c_uint8,
    c_uint16,
    c_uint32,
    c_uint64,
    c_void_p,
)
from pathlib import Path
from typing import Any

#: What `./dev install` gives: bin/aoti, the libraries, and the headers for writing a plugin.
PREFIX = Path(__file__).resolve().with_name("prefix")

UPDATE_IGNORE_UNKNOWN, UPDATE_LEND = 1, 2
SWITCHES = {None: 0, True: 1, False: 2}
DLPACK_READ_ONLY = 1

_Fields = list[tuple[str, Any]]


def _fields(ctype: Any, names: str) -> _Fields:
    return [(name, ctype) for name in names.split()]


class _Sized(ctypes.Structure):
    """A struct that starts with `struct_size`."""

    def __init__(self, **fields: Any) -> None:
        super().__init__(ctypes.sizeof(self), **fields)


_SIZE = _fields(c_size_t, "struct_size")


class DLDevice(ctypes.Structure):
    _fields_ = _fields(c_int32, "device_type device_id")


class DLTensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        *_fields(c_int32, "device_type device_id ndim"),
        *_fields(c_uint8, "code bits"),
        ("lanes", c_uint16),
        *_fields(POINTER(c_int64), "shape strides"),
        ("byte_offset", c_uint64),
    )


class DLManagedTensorVersioned(ctypes.Structure):
    _fields_ = (
        *_fields(c_uint32, "major minor"),
        *_fields(c_void_p, "manager_ctx deleter"),
        ("flags", c_uint64),
        ("dl_tensor", DLTensor),
    )


class AotiWeightValue(ctypes.Structure):
    _fields_ = (("name", c_char_p), ("tensor", c_void_p))


class AotiWeightInfo(_Sized):
    _fields_ = (
        *_SIZE,
        ("name", c_char_p),
        *_fields(c_int32, "dtype rank"),
        ("sizes", POINTER(c_int64)),
        ("is_state", c_int32),
        ("reserved", c_uint32),
    )


class AotiObserveOptions(_Sized):
    _fields_ = (
        *_SIZE,
        *_fields(c_int32, "trace check_nan timing"),
        ("flags", c_uint32),
        ("observers", c_void_p),
        ("num_observers", c_size_t),
        *_fields(c_void_p, "clock clock_state"),
    )


class AotiLoadOptions(_Sized):
    _fields_ = (
        *_SIZE,
        *_fields(c_char_p, "model_name device"),
        ("num_threads", c_int32),
        ("flags", c_uint32),
        ("ops", c_void_p),
        *_fields(c_char_p, "nodes_path nodes_json"),
        ("seed", POINTER(c_uint64)),
        ("max_instances", c_size_t),
        ("tuning_path", c_char_p),
        ("weights", POINTER(AotiWeightValue)),
        ("num_weights", c_size_t),
        ("label", c_char_p),
        ("observe", POINTER(AotiObserveOptions)),
        ("precision", c_char_p),
    )


class AotiSessionOptions(_Sized):
    _fields_ = (*_SIZE, ("state_path", c_char_p), ("seed", POINTER(c_uint64)))


class AotiScopeOptions(_Sized):
    _fields_ = (
        *_SIZE,
        ("num_threads", c_int32),
        ("flags", c_uint32),
        ("observe", POINTER(AotiObserveOptions)),
    )


class AotiDim(ctypes.Structure):
    _fields_ = (*_fields(c_int64, "min max example"), ("expression", c_char_p), ("stride", c_int64))


class AotiInputInfo(_Sized):
    _fields_ = (
        *_SIZE,
        ("name", c_char_p),
        *_fields(c_int32, "dtype rank"),
        ("dims", POINTER(AotiDim)),
        ("device", DLDevice),
        *_fields(c_int32, "min_leaf max_leaf"),
    )


class AotiOutputInfo(_Sized):
    _fields_ = (
        *_SIZE,
        ("name", c_char_p),
        *_fields(c_int32, "dtype rank"),
        ("sizes", POINTER(c_int64)),
        ("is_none", c_int32),
        ("reserved", c_uint32),
    )


class AotiSignature(_Sized):
    _fields_ = (
        *_SIZE,
        ("num_inputs", c_size_t),
        ("inputs", POINTER(POINTER(AotiInputInfo))),
        ("num_outputs", c_size_t),
        ("outputs", POINTER(POINTER(AotiOutputInfo))),
        *_fields(c_char_p, "input_spec output_spec incomplete_reason"),
        ("device", DLDevice),
        ("num_possible_names", c_size_t),
        ("possible_names", c_void_p),
        ("contract", c_char_p),
    )


PHASES = ("total", "read", "verify", "link", "pack", "tune", "operators", "kernels", "wait", "io")
COUNTERS = (
    *("loads", "failed_loads", "loads_in_flight", "models"),
    *("runs", "failed_runs", "runs_in_flight", "runs_waiting", "timed_runs"),
)


class AotiTiming(_Sized):
    _fields_ = (*_SIZE, *((f"{phase}_ns", c_int64) for phase in PHASES))


class AotiCounters(_Sized):
    _fields_ = (*_SIZE, *((name, c_uint64) for name in COUNTERS))


class AotiOpDefinition(_Sized):
    _fields_ = (
        *_SIZE,
        *_fields(c_char_p, "name signature schema"),
        *_fields(c_void_p, "function state destroy_state"),
        ("devices", c_uint64),
    )


_library = ctypes.CDLL(str(PREFIX / "lib/libaoti.so.1"))

_extension = importlib.machinery.ExtensionFileLoader(
    f"{__package__}._native", str(PREFIX / "lib/aoti/python/_native.abi3.so")
)
sys.modules[_extension.name] = importlib.util.module_from_spec(
    importlib.machinery.ModuleSpec(_extension.name, _extension, origin=_extension.path)
)


def _function(name: str, *parameters: Any, result: Any = c_void_p) -> Callable[..., Any]:
    """By default it returns an AotiError*."""
    function = getattr(_library, f"aoti_{name}")
    function.argtypes, function.restype = parameters, result
    return function


_P = c_void_p

error_code = _function("error_code", _P, result=c_int32)
error_message = _function("error_message", _P, result=c_char_p)
error_release = _function("error_release", _P, result=None)
string_release = _function("string_release", _P, result=None)

model_load = _function("model_load", c_char_p, _P, _P)
model_load_from_memory = _function("model_load_from_memory", c_char_p, c_size_t, _P, _P)
model_release = _function("model_release", _P, result=None)
model_release_idle_memory = _function("model_release_idle_memory", _P, result=None)
model_signature = _function("model_signature", _P, result=POINTER(AotiSignature))
model_warning = _function("model_warning", _P, c_size_t, result=c_char_p)
model_metadata_key = _function("model_metadata_key", _P, c_size_t, result=c_char_p)
model_metadata = _function("model_metadata", _P, c_char_p, _P)
model_file_name = _function("model_file_name", _P, c_size_t, result=c_char_p)
model_file = _function("model_file", _P, c_char_p, _P, _P)

package_load = _function("package_load", c_char_p, _P, _P)
package_load_from_memory = _function("package_load_from_memory", c_char_p, c_size_t, _P, _P)
package_release = _function("package_release", _P, result=None)
package_model_name = _function("package_model_name", _P, c_size_t, result=c_char_p)
package_model = _function("package_model", _P, c_char_p, _P)

model_session = _function("model_session", _P, _P, _P)
session_release = _function("session_release", _P, result=None)
session_reset = _function("session_reset", _P)
session_fork = _function("session_fork", _P, _P, _P)
session_save = _function("session_save", _P, c_char_p)

model_weight = _function("model_weight", _P, c_size_t, result=POINTER(AotiWeightInfo))
model_read_weights = _function("model_read_weights", _P, _P, c_size_t, _P)
model_update_weights = _function("model_update_weights", _P, _P, c_size_t, c_uint32)

inspect = _function("inspect", c_char_p, _P, _P)
check = _function("check", c_char_p, _P, c_char_p, _P)
tensor_copy = _function("tensor_copy", _P, DLDevice, _P, _P)
synchronize = _function("synchronize", DLDevice, _P)

cancellation_create = _function("cancellation_create", _P)
cancellation_release = _function("cancellation_release", _P, result=None)
cancellation_cancel = _function("cancellation_cancel", _P, result=None)
cancellation_is_cancelled = _function("cancellation_is_cancelled", _P, result=c_int32)

ops_create = _function("ops_create", _P)
ops_release = _function("ops_release", _P, result=None)
ops_load_library = _function("ops_load_library", _P, c_char_p)
ops_use_libtorch = _function("ops_use_libtorch", _P, c_char_p)
ops_define = _function("ops_define", _P, _P)

scope_begin = _function("scope_begin", _P, _P)
scope_end = _function("scope_end", _P)
counters_read = _function("counters_read", _P, _P, _P, _P)
counters_json = _function("counters_json", _P)
counters_prometheus = _function("counters_prometheus", _P)

VERSION = ".".join(
    str(_function(f"version_{part}", result=c_uint32)()) for part in ("major", "minor")
)


def listed(get: Callable[..., bytes | None], handle: Any) -> list[bytes]:
    """The strings that a function gives by index, up to its NULL."""
    found: list[bytes] = []
    while (item := get(handle, len(found))) is not None:
        found.append(item)
    return found


def text(raw: bytes) -> str:
    return raw.decode(errors="backslashreplace")


def c_string(value: Any) -> bytes | None:
    """Encodes a name or a path. C would read one with a NUL in it as a shorter one."""
    if value is None:
        return None
    encoded = os.fsencode(value)
    if b"\0" in encoded:
        raise ValueError(f"{value!r} holds a NUL")
    return encoded
