"""The runtime under test, reached through bridge.cc."""

import ctypes
from ctypes import byref, c_bool, c_char_p, c_int32, c_int64, c_uint64, c_void_p
from pathlib import Path
from typing import Any

import torch

from tests.operators.calls import storage_bytes, tensor_from_bytes

_DTYPES = """uint8 int8 int16 int32 int64 float16 float32 float64 complex32 complex64 complex128
    bool bfloat16 float8_e5m2 float8_e4m3fn float8_e5m2fnuz float8_e4m3fnuz uint16 uint32 uint64"""
_CPU = 0


class CallError(Exception):
    """A function of the runtime reported a failure."""


class UnsupportedError(CallError):
    """The runtime does not implement what was asked of it."""


def int64s(values: Any) -> Any:
    return (c_int64 * len(values))(*values)


class Runtime:
    """Calls the shim's functions by name, and moves tensors in and out of it."""

    def __init__(self, path: str) -> None:
        self.bridge = ctypes.CDLL(path)
        self.bridge.bridge_names.restype = c_char_p
        self.bridge.bridge_schemas.restype = c_char_p
        self.bridge.bridge_find.restype = c_void_p
        self.bridge.bridge_take_error.restype = c_char_p
        self.bridge.bridge_check_nodes.restype = c_char_p
        self.bridge.bridge_needs_numerics.restype = c_bool
        self.names = set(self.bridge.bridge_names().decode().split())
        self.schemas = self.bridge.bridge_schemas().decode().splitlines()
        self._functions: dict[str, Any] = {}
        self.codes = {
            getattr(torch, name): self.function(f"aoti_torch_dtype_{name}")()
            for name in _DTYPES.split()
            if f"aoti_torch_dtype_{name}" in self.names
        }
        self._dtypes = {code: dtype for dtype, code in self.codes.items()}
        self.codes[torch.strided] = self.function("aoti_torch_layout_strided")()
        for name in ("contiguous_format", "preserve_format", "channels_last", "channels_last_3d"):
            self.codes[getattr(torch, name)] = self.function(f"aoti_torch_memory_format_{name}")()

    def function(self, name: str, result: Any = c_int32) -> Any:
        if name not in self._functions:
            address = self.bridge.bridge_find(name.encode())
            if address is None:
                raise LookupError(f"the shim has no {name}")
            self._functions[name] = ctypes.CFUNCTYPE(result)(address)
        return self._functions[name]

    def check(self, status: int) -> None:
        if status != 0:
            unsupported = c_bool()
            message = self.bridge.bridge_take_error(byref(unsupported)).decode()
            # The plugin ABI carries a built-in op's message, but not its error code.
            if unsupported or "is not supported; use one of" in message:
                raise UnsupportedError(message)
            raise CallError(message)

    def call(self, name: str, *arguments: Any) -> None:
        self.check(self.function(name)(*arguments))

    def get(self, kind: Any, name: str, *arguments: Any) -> Any:
        """Calls a function whose last parameter receives a `kind`."""
        result = kind()
        self.call(name, *arguments, byref(result))
        return result

    def seed(self, seed: int) -> None:
        self.bridge.bridge_seed(c_uint64(seed))

    def problems_with(self, node_file: str) -> list[str]:
        """Why the proxy calls that a node file describes would not load."""
        problems: list[str] = (
            self.bridge.bridge_check_nodes(node_file.encode()).decode().splitlines()
        )
        return problems

    def uses_numerics_undeclared(self, name: str) -> bool:
        """For a process that has called no other operator than `name`."""
        is_loaded = "libaoti_numerics.so" in Path("/proc/self/maps").read_text()
        return is_loaded and not self.bridge.bridge_needs_numerics(name.encode())

    def address(self, handle: c_void_p) -> int:
        return self.get(c_void_p, "aoti_torch_get_data_ptr", handle).value or 0

    def release(self, handle: c_void_p) -> None:
        self.call("aoti_torch_delete_tensor_object", handle)

    def to_handle(self, tensor: torch.Tensor) -> c_void_p:
        """A copy of `tensor`, with its strides and offset, in memory that the runtime owns."""
        if tensor.is_mkldnn:
            return self._borrow_opaque(tensor)
        data = storage_bytes(tensor)
        flat = self.get(
            c_void_p,
            "aoti_torch_empty_strided",
            c_int64(1),
            int64s([len(data) // tensor.element_size()]),
            int64s([1]),
            self.codes[tensor.dtype],
            _CPU,
            0,
        )
        ctypes.memmove(self.get(c_void_p, "aoti_torch_get_data_ptr", flat), data, len(data))
        handle = self.get(
            c_void_p,
            "aoti_torch__reinterpret_tensor",
            flat,
            c_int64(tensor.dim()),
            int64s(tensor.shape),
            int64s(tensor.stride()),
            c_int64(tensor.storage_offset()),
        )
        self.release(flat)
        return handle

    def _borrow_opaque(self, tensor: torch.Tensor) -> c_void_p:
        """Hands over a weight in a oneDNN layout as a frozen model does."""
        metadata = bytes(torch.ops.mkldnn._get_mkldnn_serialized_md(tensor).tolist())
        result = c_void_p()
        self.call(
            "aoti_torch_create_tensor_from_blob_v2",
            c_void_p(torch.ops.mkldnn.data_ptr(tensor)),
            c_int64(tensor.dim()),
            int64s(tensor.shape),
            int64s(tensor.stride()),
            c_int64(0),
            self.codes[tensor.dtype],
            _CPU,
            0,
            byref(result),
            self.function("aoti_torch_layout__mkldnn")(),
            metadata,
            c_int64(len(metadata)),
        )
        return result

    def to_tensor(self, handle: c_void_p) -> torch.Tensor | None:
        """A copy of what `handle` views, with its strides; None if it is undefined."""
        if not handle or not self.get(c_bool, "aoti_torch_is_defined", handle):
            return None
        rank = self.get(c_int64, "aoti_torch_get_dim", handle).value
        sizes = self.get(ctypes.POINTER(c_int64), "aoti_torch_get_sizes", handle)[:rank]
        strides = self.get(ctypes.POINTER(c_int64), "aoti_torch_get_strides", handle)[:rank]
        dtype = self._dtypes[self.get(c_int32, "aoti_torch_get_dtype", handle).value]
        last = sum((size - 1) * stride for size, stride in zip(sizes, strides, strict=True))
        data = ctypes.string_at(
            self.get(c_void_p, "aoti_torch_get_data_ptr", handle),
            0 if 0 in sizes else (last + 1) * dtype.itemsize,
        )
        return tensor_from_bytes(data, dtype, sizes, strides, 0)
