"""The C functions that PyTorch's headers declare."""

import functools
import re
import sys
from pathlib import Path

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


@functools.cache
def declarations() -> dict[str, str]:
    """The text of each function's parameters, by its name."""
    root = Path(sys.prefix, "include/torch/csrc")
    found: dict[str, str] = {}
    for header in HEADERS:
        text = _COMMENT_OR_DIRECTIVE.sub("", (root / header).read_text())
        functions = _DECLARATION.findall(text)
        if len(functions) != text.count("AOTI_TORCH_EXPORT"):
            raise ValueError(f"{header} has a declaration of an unknown form")
        found.update(functions)
    return found
