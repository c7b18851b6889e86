"""The C functions that PyTorch's headers declare, and the ops that they call by name."""

import functools
import re
from pathlib import Path

import torch

_SHIM = "inductor/aoti_torch"
HEADERS = (
    f"{_SHIM}/generated/c_shim_cpu.h",
    f"{_SHIM}/generated/c_shim_aten.h",
    f"{_SHIM}/c/shim_cpu.h",
    f"{_SHIM}/c/shim.h",
    f"{_SHIM}/c/shim_deprecated.h",
    "stable/c/shim.h",
)
_COMMENT_OR_DIRECTIVE = re.compile(r"//[^\n]*|/\*.*?\*/|^[ \t]*#(?:\\\n|[^\n])*", re.S | re.M)
_DECLARATION = re.compile(r"AOTI_TORCH_EXPORT[^;(]*?(\w+)\s*\(([^;]*)\)\s*;")
_DISPATCHED = re.compile(r'"(\w+::\w+)",\s*"(\w*)"')
ROOT = Path(torch.__file__).parent / "include/torch/csrc"


def code_of(header: Path) -> str:
    return _COMMENT_OR_DIRECTIVE.sub("", header.read_text())


def declarations_in(header: Path) -> dict[str, str]:
    """The text of each function's parameters, by its name."""
    text = code_of(header)
    functions = _DECLARATION.findall(text)
    if len(functions) != text.count("AOTI_TORCH_EXPORT"):
        raise ValueError(f"{header.name} has a declaration of an unknown form")
    return dict(functions)


@functools.cache
def declarations() -> dict[str, str]:
    """Those of all the headers that a model or an op library for the CPU can include."""
    return dict(item for header in HEADERS for item in declarations_in(ROOT / header).items())


@functools.cache
def dispatched_ops() -> set[str]:
    """What an op library can reach through the stable headers' wrappers: "aten::sort.stable"."""
    text = "".join(map(code_of, (ROOT / "stable").rglob("*.h")))
    return {f"{name}.{overload}".removesuffix(".") for name, overload in _DISPATCHED.findall(text)}
