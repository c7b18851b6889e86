"""Calls an operator of the runtime with a recorded call's arguments, as a model would."""

import ctypes
import dataclasses
import functools
import re
from ctypes import byref, c_char_p, c_double, c_int32, c_int64, c_size_t, c_uint32, c_void_p
from typing import Any

import torch
import torch.nn.modules.linear_cross_entropy  # Defines the torch_nn ops.
from torchgen.aoti.fallback_ops import aten_shimified_ops, inductor_fallback_ops

from tests.operators.calls import Call
from tests.operators.headers import declarations
from tests.operators.runtime import Runtime, int64s

# Functions that torchgen does not generate, but that follow its conventions.
_HAND_WRITTEN = {
    "cpu_mkldnn__convolution_pointwise": "mkldnn::_convolution_pointwise",
    "cpu_mkldnn__convolution_pointwise_binary": "mkldnn::_convolution_pointwise.binary",
    "cpu_mkldnn__convolution_pointwise_binary_": "mkldnn::_convolution_pointwise_.binary",
    "cpu_mkldnn__convolution_transpose_pointwise": "mkldnn::_convolution_transpose_pointwise",
    "cpu_mkldnn_rnn_layer": "aten::mkldnn_rnn_layer",
    "cpu__linear_pointwise": "mkldnn::_linear_pointwise",
    "cpu__linear_pointwise_binary": "mkldnn::_linear_pointwise.binary",
    "cpu__mkl_linear": "mkl::_mkl_linear",
    "cpu__qlinear_pointwise_tensor": "onednn::qlinear_pointwise.tensor",
    "cpu__qlinear_pointwise_binary_tensor": "onednn::qlinear_pointwise.binary_tensor",
    "cpu__qconv_pointwise_tensor": "onednn::qconv_pointwise.tensor",
    "cpu__qconv2d_pointwise_binary_tensor": "onednn::qconv2d_pointwise.binary_tensor",
    "cpu__weight_int4pack_mm_cpu_tensor": "quantized::int4mm_packed_weight_cpu",
    "_fft_c2c": "aten::_fft_c2c",
    "_foreach_copy_": "aten::_foreach_copy_",
    "bmm_out": "aten::bmm.out",
    "mm_out": "aten::mm.out",
    "nonzero": "aten::nonzero",
    "repeat_interleave_Tensor": "aten::repeat_interleave.Tensor",
    "scatter_out": "aten::scatter.src_out",
    "scatter_reduce_out": "aten::scatter_reduce.two_out",
    "view_as_real": "aten::view_as_real",
    "view_dtype": "aten::view.dtype",
    "zero_": "aten::zero_",
}


@functools.cache
def _ops_of_functions() -> dict[str, str]:
    ops = dict(_HAND_WRITTEN)
    for device, names in (("cpu", inductor_fallback_ops), ("aten", aten_shimified_ops)):
        for name in names:
            op = name.removeprefix("aten.").removesuffix(".default")
            ops[f"{device}_{op.replace('.', '_')}"] = f"aten::{op}"
    return {f"aoti_torch_{function}": op for function, op in ops.items()}


def find_op(name: str) -> Any:
    namespace, base, overload = re.split(r"::|\.", f"{name}.default")[:3]
    return getattr(getattr(getattr(torch.ops, namespace), base), overload)


def _inputs(op: Any) -> list[tuple[str, str]]:
    return [(x.name, str(x.real_type)) for x in op._schema.arguments if not x.is_out]


@dataclasses.dataclass(frozen=True)
class EntryPoint:
    """A C function or a built-in op of the runtime."""

    name: str
    op_name: str

    @property
    def is_c_function(self) -> bool:
        return "::" not in self.name

    @functools.cached_property
    def op(self) -> Any:
        return find_op(self.op_name)

    @functools.cached_property
    def reference(self) -> Any:
        """The op that gives the right answer: for an `out` overload, its functional sibling."""
        if not any(parameter.is_out for parameter in self.op._schema.arguments):
            return self.op
        packet = self.op.overloadpacket
        siblings = (getattr(packet, overload) for overload in packet.overloads())
        inputs = _inputs(self.op)
        # A factory's functional form also takes the dtype and the device that `out` implies.
        matches = [
            op
            for op in siblings
            if not op._schema.is_mutable and _inputs(op)[: len(inputs)] == inputs
        ]
        return min(matches, key=lambda op: len(_inputs(op)))


def entry_points(runtime: Runtime) -> list[EntryPoint]:
    """Everything in the runtime that stands for an operator of PyTorch."""
    namespaces = ("aten::", "prims::", "quantized::", "torch_nn::")
    builtins = [name for name in runtime.names if name.startswith(namespaces)]
    ops = _ops_of_functions() | {name: name for name in builtins}
    return [EntryPoint(name, ops[name]) for name in sorted(runtime.names) if name in ops]


class _Value(ctypes.Structure):
    """AotiValue."""

    _fields_ = (("kind", c_int32), ("size", c_uint32), ("bits", c_int64))


_NONE, _TENSOR, _INT, _FLOAT, _BOOL, _STRING, _DTYPE, _LAYOUT = range(8)
_MEMORY_FORMAT, _DEVICE, _INT_LIST, _FLOAT_LIST, _LIST = range(8, 13)
_ENUM_KINDS = {torch.dtype: _DTYPE, torch.layout: _LAYOUT, torch.memory_format: _MEMORY_FORMAT}
_ResultSink = ctypes.CFUNCTYPE(None, c_int32, c_int64)


class Invocation:
    """One call of an entry point. Owns the handles and the buffers that it takes."""

    def __init__(self, runtime: Runtime, entry: EntryPoint, reads_results: bool = True) -> None:
        self._reads_results = reads_results
        self._runtime = runtime
        self._entry = entry
        self._handles: dict[int, c_void_p] = {}
        self._buffers: list[Any] = []
        self._input_addresses: set[int] = set()
        self.returned_an_input = False

    def __enter__(self) -> "Invocation":
        return self

    def __exit__(self, *_exception: object) -> None:
        for handle in self._handles.values():
            self._runtime.release(handle)

    def run(self, call: Call, outs: list[torch.Tensor]) -> list[Any]:
        """Returns the results, flattened. `outs` are for an `out` overload to fill."""
        schema = self._entry.op._schema
        inputs = [(x.real_type, call[x.name]) for x in schema.arguments if not x.is_out]
        outputs = [(torch.TensorType.get(), out) for out in outs]
        if self._entry.is_c_function:
            results = self._call_function(outputs + inputs)
        else:
            results = self._call_op(inputs + outputs)
        return [self.contents(out) for out in outs if self._reads_results] or results

    def contents(self, argument: torch.Tensor) -> Any:
        """What the runtime's copy of an argument holds now."""
        return self._runtime.to_tensor(self._handles[id(argument)])

    def _handle(self, tensor: torch.Tensor) -> c_void_p:
        if id(tensor) not in self._handles:
            self._handles[id(tensor)] = self._runtime.to_handle(tensor)
            self._input_addresses.add(self._runtime.address(self._handles[id(tensor)]))
        return self._handles[id(tensor)]

    def _address(self, buffer: Any) -> int:
        self._buffers.append(buffer)
        return ctypes.addressof(buffer)

    def _take(self, handle: c_void_p) -> Any:
        tensor = self._runtime.to_tensor(handle) if self._reads_results else None
        if tensor is not None and tensor.numel() > 0:
            self.returned_an_input |= self._runtime.address(handle) in self._input_addresses
        self._runtime.release(handle)
        return tensor

    def _call_function(self, arguments: list[tuple[Any, Any]]) -> list[Any]:
        count = len(re.findall(r"\*\s*(?:ret\d*|out)\b", declarations()[self._entry.name]))
        gives_bool = [str(x.type) for x in self._entry.op._schema.returns] == ["bool"]
        results = [c_int32() if gives_bool else c_void_p() for _ in range(count)]
        words = [word for kind, value in arguments for word in self._c_arguments(kind, value)]
        self._runtime.call(self._entry.name, *words, *map(byref, results))
        return [self._take(x) if isinstance(x, c_void_p) else x.value for x in results]

    def _c_arguments(self, kind: Any, value: Any) -> list[Any]:
        """One argument as torchgen passes it: optionals by pointer, lists with a length."""
        if isinstance(kind, torch.OptionalType):
            inner = kind.getElementType()
            if value is not None:
                first, *rest = self._c_arguments(inner, value)
                return [c_void_p(self._address(first)), *rest]
            has_two_parts = isinstance(inner, torch.ListType | torch.DeviceObjType)
            return [c_void_p(), c_int64(0)] if has_two_parts else [c_void_p()]
        if isinstance(kind, torch.ListType):
            items = [self._c_arguments(kind.getElementType(), item)[0] for item in value]
            array = ((type(items[0]) if items else c_int64) * len(items))(*items)
            return [c_void_p(self._address(array)), c_int64(len(items))]
        if isinstance(value, torch.Tensor):
            return [self._handle(value)]
        if isinstance(value, torch.device):
            return [c_int32(0), c_int32(0)]
        if isinstance(value, str):
            self._buffers.append(text := c_char_p(value.encode()))
            return [text]
        if type(value) in _ENUM_KINDS:
            return [c_int32(self._runtime.codes[value])]
        return [
            {"bool": c_int32, "int": c_int64, "SymInt": c_int64}.get(str(kind), c_double)(value)
        ]

    def _call_op(self, arguments: list[tuple[Any, Any]]) -> list[Any]:
        values = (_Value * len(arguments))(*(self._value(*argument) for argument in arguments))
        received: list[tuple[int, int]] = []
        sink = _ResultSink(lambda kind, value: received.append((kind, value)))
        name = self._entry.name.encode()
        self._runtime.check(
            self._runtime.bridge.bridge_call_op(name, values, c_size_t(len(values)), sink)
        )
        return [
            self._take(c_void_p(value)) if kind == _TENSOR else value if kind == _INT else None
            for kind, value in received
            if kind != _LIST
        ]

    def _value(self, kind: Any, value: Any) -> _Value:
        if value is None:
            return _Value(_NONE)
        if isinstance(kind, torch.OptionalType):
            kind = kind.getElementType()
        if isinstance(kind, torch.ListType):
            return self._list_value(kind.getElementType(), value)
        if isinstance(value, torch.Tensor):
            return _Value(_TENSOR, 0, self._handle(value).value)
        if isinstance(value, torch.device):
            return _Value(_DEVICE)
        if isinstance(value, str):
            text = ctypes.create_string_buffer(value.encode())
            return _Value(_STRING, len(text) - 1, self._address(text))
        if type(value) in _ENUM_KINDS:
            return _Value(_ENUM_KINDS[type(value)], 0, self._runtime.codes[value])
        if isinstance(value, float) or str(kind) == "float":
            return _Value(_FLOAT, 0, c_int64.from_buffer_copy(c_double(value)).value)
        return _Value(_BOOL if isinstance(value, bool) else _INT, 0, value)

    def _list_value(self, kind: Any, items: list[Any]) -> _Value:
        if str(kind) in ("int", "SymInt"):
            return _Value(_INT_LIST, len(items), self._address(int64s(items)))
        if str(kind) == "float":
            return _Value(_FLOAT_LIST, len(items), self._address((c_double * len(items))(*items)))
        values = (_Value * len(items))(*(self._value(kind, item) for item in items))
        return _Value(_LIST, len(items), self._address(values))
