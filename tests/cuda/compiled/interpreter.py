"""Runs a model's Triton kernels for the double, with Triton's own interpreter.

A package's source holds each kernel's Python in a comment. Needs TRITON_INTERPRET=1.
"""

import ast
import ctypes
import importlib.util
import math
import re
import textwrap
import traceback
import zipfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import torch
import triton.language as tl
from triton.runtime.interpreter import GridExecutor, TensorHandle

_KERNEL = re.compile(r"async_compile\.triton\('(\w+)', '''\n(.*?)\n *''', device_str", re.S)
_HEURISTICS = re.compile(r"@triton_heuristics\..*?\n(?=@triton\.jit)", re.S)
_POINTEES = {"fp16": torch.half, "fp32": torch.float, "fp64": torch.double, "i1": torch.bool}
_POINTEES |= {"bf16": torch.bfloat16, "i8": torch.int8, "i32": torch.int32, "i64": torch.int64}
_SCALARS: dict[str, Any] = {"i32": ctypes.c_int32, "i64": ctypes.c_int64, "fp32": ctypes.c_float}
# It divides each size that a kernel leaves unmasked.
_MAX_BLOCK = 256
_FUNCTIONS = {"rsqrt": lambda x: x**-0.5, "erf": np.vectorize(math.erf)}


class _Libdevice:
    """The interpreter lacks CUDA's mathematical library."""

    def __getattr__(self, name: str) -> Any:
        function = _FUNCTIONS.get(name) or getattr(np, name)

        def apply(x: Any) -> Any:
            result = function(x.handle.data).astype(x.handle.data.dtype)
            return tl.tensor(TensorHandle(result, x.handle.dtype), x.type)

        return apply


@dataclass
class _Pointer:
    """What the interpreter reads of a tensor."""

    address: int
    dtype: torch.dtype

    def data_ptr(self) -> int:
        return self.address


class Interpreter:
    """Takes over the double's launches.

    Attributes:
        errors: What has gone wrong in a launch, which cannot raise through C.
    """

    def __init__(self, double: ctypes.CDLL, scratch: Path) -> None:
        self.errors: list[str] = []
        self._scratch = scratch
        self._kernels: dict[str, tuple[Any, dict[str, str]]] = {}
        self._launches: list[tuple[Any, dict[str, Any]]] = []
        grid, arguments = [ctypes.c_uint] * 3, ctypes.POINTER(ctypes.c_void_p)
        self._callbacks = (
            ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p, *grid, arguments)(self._prepare),
            ctypes.CFUNCTYPE(None, ctypes.c_int)(self._run),
        )
        double.fake_cuda_set_interpreter(*self._callbacks)

    def read(self, package: Path) -> None:
        """Makes the kernels' names mean those of this package."""
        with zipfile.ZipFile(package) as archive:
            (wrapper,) = (name for name in archive.namelist() if name.endswith(".wrapper.cpp"))
            text = archive.read(wrapper).decode()
        for name, source in _KERNEL.findall(text):
            signature = ast.literal_eval(re.findall(r"'signature': (\{.*?\})", source)[0])
            imports = "import triton, triton.language as tl\n"
            imports += "from torch._inductor.runtime import triton_helpers\ntl_math = tl.math\n"
            file = self._scratch / f"{package.stem}_{name}.py"
            functions = _HEURISTICS.sub("", textwrap.dedent(source))
            file.write_text(imports + functions[functions.index("@triton.jit") :])
            spec = importlib.util.spec_from_file_location(file.stem, file)
            assert spec and spec.loader
            module = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            vars(module)["libdevice"] = _Libdevice()
            self._kernels[name] = getattr(module, name), signature

    def _prepare(self, name: bytes, x: int, y: int, z: int, slots: Any) -> int:
        try:
            kernel, signature = self._kernels[name.decode()]
            arguments: dict[str, Any] = {}
            passed = (slots[i] for i in range(len(signature)))
            for parameter, kind in signature.items():
                if kind.startswith("*"):
                    address = ctypes.c_uint64.from_address(next(passed)).value
                    arguments[parameter] = _Pointer(address, _POINTEES[kind[1:]])
                elif kind != "constexpr":
                    arguments[parameter] = _SCALARS[kind].from_address(next(passed)).value
                elif parameter.endswith("BLOCK"):
                    size = arguments[parameter.removesuffix("BLOCK").lower() + "numel"]
                    arguments[parameter] = min(1 << (size - 1).bit_length(), _MAX_BLOCK)
                else:
                    arguments[parameter] = 1  # Triton compiles in only that number.
            self._launches.append((kernel, arguments))
        except Exception:
            self.errors.append(traceback.format_exc())
        return len(self._launches) - 1

    def _run(self, launch: int) -> None:
        try:
            kernel, arguments = self._launches[launch]
            grid = [
                -(-arguments[f"{axis}numel"] // arguments.get(f"{axis.upper()}BLOCK", 1))
                for axis in "xyz"
                if f"{axis}numel" in arguments
            ]
            with (
                np.errstate(all="ignore"),
                mock.patch.object(GridExecutor, "_init_args_hst", lambda _, *given: given),
                mock.patch.object(GridExecutor, "_restore_args_dev"),
            ):
                kernel[tuple(grid)](**arguments)
        except Exception:
            self.errors.append(traceback.format_exc())
