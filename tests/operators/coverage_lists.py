"""Holds every function of PyTorch's headers to a test or to a reason for its absence."""

import dataclasses
import fnmatch
import re
from collections.abc import Collection, Iterator
from pathlib import Path

from tests.operators.headers import declarations

ROOT = Path(__file__).parents[2]


@dataclasses.dataclass(frozen=True)
class Listing:
    """One line of a file in coverage/, with the heading that it is under."""

    pattern: str
    absent: bool
    detail: str  # Why the functions are absent, or else the path of their test.

    def functions(self) -> list[str]:
        return fnmatch.filter(declarations(), self.pattern)


def listings() -> Iterator[Listing]:
    for path in sorted((Path(__file__).parent / "coverage").glob("*.txt")):
        heading = None
        for line in filter(None, path.read_text().splitlines()):
            if match := re.fullmatch(r"\[(tested|absent): (.+)\]", line):
                heading = match
            elif heading is None:
                raise ValueError(f"{path}: expected [tested: PATH] or [absent: REASON] first")
            else:
                yield Listing(line, heading[1] == "absent", heading[2])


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
