"""Tries a compiled model at the edges of each range of sizes, where tracing can mislead."""

import contextlib
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .check import Comparison, ExportError, Outcome
from .sizes import Shapes, Sizes, Symbol

# Beyond so many, symbols change only together with those of the same example size.
_MOST_SYMBOLS = 8
# A large size has several vectors and a remainder, and yet costs little more than the example.
_LARGE = 67

Edge = Mapping[Any, int]


@dataclass(frozen=True)
class Shortfall:
    """Sizes that the module takes, and the package does not or gets wrong.

    Attributes:
        is_promised: Whether they are within ranges that the user declared.
        is_empty: Whether one of them is 0.
    """

    sizes: str
    shapes: Shapes
    reason: str
    is_promised: bool
    is_empty: bool


def _values(each: Symbol) -> list[int]:
    least, most = each.declared or (0, each.most)
    small = max(least, 2)
    values = [0, 1, least, small, each.least, small | 1 | 2, (each.example + 1) | 1]
    values.append(int(min(most, max(_LARGE, each.example + each.example // 2, least))))
    if each.declared is None:  # So that a multiple of 4, say, is tried with one group and with two.
        values += [each.example // 4, each.example // 2, each.least // 2, 2 * each.example]
    return [value for value in values if least <= value <= most and value != each.example]


def _edges(sizes: Sizes) -> Iterator[Edge]:
    symbols = sizes.symbols
    groups = [(symbol,) for symbol in list(symbols)[:_MOST_SYMBOLS]]
    for each in symbols.values():
        groups.append(tuple(s for s, other in symbols.items() if other.example == each.example))
    for group in dict.fromkeys(groups):
        common = set.intersection(*(set(_values(symbols[symbol])) for symbol in group))
        yield from (dict.fromkeys(group, value) for value in sorted(common))
    for floor in (0, 1, 2) if len(symbols) > 1 else ():
        yield {
            s: max(floor, each.declared[0] if each.declared else 0) for s, each in symbols.items()
        }


def _valid_edges(sizes: Sizes) -> Iterator[tuple[Edge, Shapes]]:
    for edge in _edges(sizes):
        with contextlib.suppress(ArithmeticError):
            for each in filter(None, (edge, sizes.mended(edge))):
                shapes = sizes.shapes_at(each)
                if all(size >= 0 for shape in shapes for size in shape):
                    yield each, shapes


def _resized(example: Any, shape: Sequence[int], is_plain: bool) -> Any:
    """The example's own values, since those of ids or of a mask are not arbitrary."""
    import torch

    if not torch.is_tensor(example):
        return example
    is_index = not example.is_floating_point() and not example.is_complex()
    if example.numel() == 0 or (is_plain and is_index):
        return example.new_zeros(shape)
    tensor = example
    for dim, size in enumerate(shape):
        if size != tensor.shape[dim]:
            picks = torch.arange(size, device=tensor.device) % tensor.shape[dim]
            tensor = tensor.index_select(dim, picks)
    if is_index or tensor.numel() <= example.numel() or tensor.element_size() == 1:
        return tensor
    # Repeated values would tie in an argmax or a sort.
    noise = torch.rand(shape, generator=torch.Generator().manual_seed(0))
    return tensor * (1 - noise / 8).to(tensor)


def _try(comparison: Comparison, examples: Sequence[Any], shapes: Shapes) -> Outcome:
    """An index may not fit a smaller tensor, so zeros are tried too. A GPU would not survive it."""
    on_gpu = any(getattr(each, "is_cuda", False) for each in examples)
    for is_plain in (True,) if on_gpu else (False, True):
        inputs = [_resized(x, shape, is_plain) for x, shape in zip(examples, shapes, strict=True)]
        outcome = comparison.compare(inputs)
        if not outcome.eager_error:
            break
    return outcome


def try_edges(
    sizes: Sizes, examples: Sequence[Any], comparison: Comparison | None
) -> list[Shortfall]:
    """Also narrows `sizes` to leave out the edges at which the package is wrong.

    Without a comparison, it finds only what PyTorch's own conditions rule out.
    """
    shortfalls = []
    for edge, shapes in _valid_edges(sizes):
        objection = sizes.objection(shapes)
        outcome = _try(comparison, examples, shapes) if comparison else Outcome()
        where = _described(sizes, edge)
        is_wrong = outcome.difference or (outcome.eager_error and not outcome.refusal)
        small = {symbol: value for symbol, value in edge.items() if value < 2}
        if is_wrong and not objection and small:
            sizes.exclude(small)
        elif outcome.difference and not objection:
            raise ExportError(
                f"the compiled model differs from eager PyTorch where {where}: "
                f"{outcome.difference}. If that is expected, raise rtol or pass check=False"
            )
        reason = outcome.refusal or outcome.difference
        if objection:
            reason = f"PyTorch compiled it for sizes where {objection}"
        elif outcome.difference:
            reason = f"PyTorch traces as if no size were 0 or 1, and the answer differs ({reason})"
        if reason and not outcome.eager_error:
            is_promised = all(sizes.symbols[symbol].declared for symbol in edge) and not (
                objection and sizes.involves_undeclared(shapes)
            )
            shortfalls.append(Shortfall(where, shapes, reason, is_promised, 0 in edge.values()))
    return shortfalls + _check_maximums(sizes)


def _check_maximums(sizes: Sizes) -> list[Shortfall]:
    """They may be too large to run, so this goes by the conditions alone."""
    tops = {
        symbol: int(each.declared[1])
        for symbol, each in sizes.symbols.items()
        if each.declared and each.declared[1] < math.inf
    }
    shortfalls = []
    for edge in [tops, *({symbol: top} for symbol, top in tops.items())]:
        shapes = sizes.shapes_at(edge)
        if (objection := sizes.objection(shapes)) and not sizes.involves_undeclared(shapes):
            reason = f"PyTorch compiled it for sizes where {objection}"
            shortfalls.append(Shortfall(_described(sizes, edge), shapes, reason, True, False))
    return shortfalls


def _described(sizes: Sizes, edge: Edge) -> str:
    return ", ".join(f"{sizes.symbols[symbol].name} = {n}" for symbol, n in edge.items())
