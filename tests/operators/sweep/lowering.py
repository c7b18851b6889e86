"""Compiles a module as far as its C++ source, and reads from that what it would call."""

import dataclasses
import re
from typing import Any
from unittest import mock

import torch
from torch._inductor.codecache import AotCodeCompiler

from tests.operators.sweep.programs import Program

_SHIM_CALL = re.compile(r"\b(aoti_torch_\w+)\(")
_DEFINITION = re.compile(r"^\s*(?:static |inline )+[^(;]*\b(aoti_torch_\w+)\(", re.M)


@dataclasses.dataclass(frozen=True)
class Needs:
    functions: frozenset[str]
    node_file: str | None  # Describes the calls by proxy.


class _Lowered(BaseException):
    """Leaves the compiler, which catches every Exception."""


def _stop(_graph: Any, wrapper: str, kernels: str, node_file: str | None, **_rest: Any) -> None:
    source = wrapper + kernels
    functions = frozenset(_SHIM_CALL.findall(source)) - set(_DEFINITION.findall(source))
    raise _Lowered(Needs(functions, node_file))


def lower(program: Program) -> Needs:
    """Raises whatever PyTorch does if it cannot compile the program."""
    module, inputs = program
    exported = torch.export.export(module, inputs, strict=False)
    try:
        with torch.no_grad(), mock.patch.object(AotCodeCompiler, "compile", _stop):
            torch._inductor.aot_compile(exported.module(check_guards=False), inputs)
    except _Lowered as lowered:
        needs: Needs = lowered.args[0]
        return needs
    raise AssertionError("PyTorch compiled a model without AotCodeCompiler")
