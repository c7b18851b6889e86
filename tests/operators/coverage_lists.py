"""Holds every function of PyTorch's headers to a test or to a reason for its absence."""

import dataclasses
import fnmatch
import functools
import re
from collections.abc import Collection, Iterator
from pathlib import Path

import torch

from tests.operators.headers import declarations, dispatched_ops

ROOT = Path(__file__).parents[2]


@dataclasses.dataclass(frozen=True)
class Listing:
    """One line of a file in coverage/, with the heading that it is under."""

    pattern: str
    absent: bool
    detail: str  # Why the functions are absent, or else the path of their test.

    def functions(self) -> list[str]:
        """A reason for absence outranks a wider pattern that names a test."""
        matching = fnmatch.filter([*declarations(), *dispatched_ops()], self.pattern)
        if self.absent:
            return matching
        absent = {name for other in listings() if other.absent for name in other.functions()}
        return [name for name in matching if name not in absent]


@functools.cache
def listings() -> list[Listing]:
    found = []
    for path in sorted((Path(__file__).parent / "coverage").glob("*.txt")):
        heading = None
        for line in filter(None, path.read_text().splitlines()):
            if match := re.fullmatch(r"\[(tested|absent): (.+)\]", line):
                heading = match
            elif heading is None:
                raise ValueError(f"{path}: expected [tested: PATH] or [absent: REASON] first")
            else:
                found.append(Listing(line, heading[1] == "absent", heading[2]))
    return found


def reason_for_absence(name: str) -> str | None:
    """Why a C function or an op is absent on purpose, if it is."""
    function = re.sub(r"^aten::(\w+).*", r"aoti_torch_cpu_\1", name)
    reasons = (x.detail for x in listings() if x.absent and fnmatch.fnmatch(function, x.pattern))
    return next(reasons, None)


def _core_ops() -> Iterator[str]:
    """The core ATen set, less the ops that read a size or a number, as a model does that itself."""
    for name in torch._C._dispatch_get_all_op_names():
        match = re.fullmatch(r"aten::(?!sym_|_local_scalar_dense)(\w+)(?:\.(\w+))?", name)
        op = match and getattr(getattr(torch.ops.aten, match[1]), match[2] or "default", None)
        if op and torch.Tag.core in op.tags:
            yield name


def problems(implemented: Collection[str], compared: Collection[str]) -> Iterator[str]:
    """`compared` names the functions that the differential test drives."""
    accounted = set(compared)
    for listing in listings():
        functions = listing.functions()
        accounted.update(functions)
        if not functions:
            yield f"{listing.pattern} is listed, but in none of PyTorch's headers"
        if not listing.absent and not (ROOT / listing.detail).is_file():
            yield f"{listing.pattern} is listed as tested by {listing.detail}, which does not exist"
        for function in functions:
            if listing.absent and function in implemented:
                yield f"{function} is listed as absent, but is implemented"
            elif not listing.absent and function not in implemented:
                yield f"{function} is listed as tested, but is not implemented"
    for function in sorted(declarations().keys() - accounted):
        state = "has no test" if function in implemented else "is not implemented"
        yield f"{function} {state}, and is on no list in tests/operators/coverage"
    for op in sorted(dispatched_ops() - set(implemented)):
        yield f"{op} is called by PyTorch's stable headers, but is no built-in op"
    for op in sorted(set(_core_ops()) - set(implemented)):
        yield f"{op} is in PyTorch's core ATen set, but is no built-in op"
