"""What the runtime relies on in the PyTorch that runs this, as text that can be compared."""

import ctypes
import dataclasses
import enum
import re
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import torch
import torch._inductor.config
from torch._export.serde import schema

from tests.operators import headers
from tests.try_torch.changes import Facts
from tests.try_torch.probes import Probe

_Items = Iterator[tuple[str, str]]
_HEADER_FOLDERS = "inductor/aoti_torch", "inductor/aoti_runtime", "stable"
_OTHER_DEVICES = re.compile("mps|xpu")


def _headers() -> list[Path]:
    found = (path for folder in _HEADER_FOLDERS for path in (headers.ROOT / folder).rglob("*.h"))
    return sorted(path for path in found if not _OTHER_DEVICES.search(path.stem))


def _types(parameters: str) -> str:
    """Without the parameters' names, which may change freely."""
    unnamed = (re.sub(r"(?<=[\s*&])\w+$", "", each.strip()) for each in parameters.split(","))
    return "(" + ", ".join(" ".join(each.split()) for each in unnamed) + ")"


def _c_functions() -> _Items:
    for header in _headers():
        if header.parent.name in ("c", "generated"):
            for name, parameters in headers.declarations_in(header).items():
                yield name, _types(parameters)


def _header_files() -> _Items:
    return ((str(path.relative_to(headers.ROOT)), "") for path in _headers())


def _dispatched_ops() -> _Items:
    return ((op, "") for op in headers.dispatched_ops())


def _model_entry_points() -> _Items:
    text = headers.code_of(headers.ROOT / "inductor/aoti_runtime/interface.h")
    for name, parameters in re.findall(r"\b(AOTInductor\w+)\(([^;]*)\);", text):
        yield name, _types(parameters)


def _enum_values() -> _Items:
    library = ctypes.CDLL("libtorch_cpu.so")
    for name, parameters in _c_functions():
        is_enum = re.match(r"(aoti_)?torch_(dtype|device_type|layout|memory_format)_", name)
        if is_enum and parameters in ("()", "(void)") and hasattr(library, name):
            yield name, str(getattr(library, name)())


def _export_schema() -> _Items:
    yield "SCHEMA_VERSION", str(schema.SCHEMA_VERSION[0])
    for name, kind in vars(schema).items():
        if dataclasses.is_dataclass(kind):
            yield from ((f"{name}.{field.name}", "") for field in dataclasses.fields(kind))
        elif isinstance(kind, enum.EnumMeta) and kind.__module__ == schema.__name__:
            members: Any = kind.__members__
            yield from ((f"{name}.{key}", str(member.value)) for key, member in members.items())


def _op_schemas(ops: list[str]) -> _Items:
    for op in ops:
        name, _, overload = op.partition(".")
        for found in torch._C._jit_get_schemas_for_operator(name):
            if found.overload_name == overload:
                yield op, str(found).removeprefix(op)


def _system_calls(probes: list[Probe]) -> _Items:
    return ((name, "") for probe in probes for name in probe.c_imports())


def _inductor_options() -> _Items:
    for name, value in torch._inductor.config.get_config_copy().items():
        if name.startswith(("aot_inductor", "freezing")):
            yield name, repr(value) if isinstance(value, bool | int | None) else ""


def _onednn_descriptor() -> _Items:
    """Its size, and where the fields of a known tensor lie in it."""
    sizes = 3, 5, 7, 11, 13
    blob = bytes(torch.ops.mkldnn._get_mkldnn_serialized_md(torch.ones(sizes).to_mkldnn()).tolist())
    yield "bytes", str(len(blob))
    strides = torch.empty(sizes).stride()
    for field, value in (
        ("rank", struct.pack("i", len(sizes))),
        ("sizes", struct.pack("5q", *sizes)),
        ("strides", struct.pack("5q", *strides)),
    ):
        yield f"offset of the {field}", str(blob.find(value))
    yield "offset of the padded sizes", str(blob.rfind(struct.pack("5q", *sizes)))


def collect(ops: list[str], probes: list[Probe]) -> Facts:
    """`ops` are the runtime's built-in ones."""
    readers: dict[str, Callable[[], _Items]] = {
        "C functions": _c_functions,
        "Headers": _header_files,
        "Ops that the stable headers call": _dispatched_ops,
        "A model's entry points": _model_entry_points,
        "Enum values": _enum_values,
        "Export schema": _export_schema,
        "Schemas of our built-in ops": lambda: _op_schemas(ops),
        "C functions of the system that models call": lambda: _system_calls(probes),
        "Inductor's options": _inductor_options,
        "oneDNN's descriptor": _onednn_descriptor,
    }
    facts = {}
    for section, read in readers.items():
        try:
            facts[section] = dict(read())
        except (AttributeError, OSError, RuntimeError, ValueError) as error:
            facts[section] = {"cannot be read as before": str(error)}
    return facts
