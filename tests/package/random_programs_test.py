"""Random programs, exported both ways, are right or refused on the sizes around every boundary."""

import itertools
import os
import warnings

import aoti_runner
import torch
from torch.export import Dim

from tests.package import random_programs
from tests.package.support import FolderTest, slow

_SHAPES = ([Dim.AUTO, Dim.AUTO], {0: Dim.AUTO})
# Around each slice and window of the programs, and around the widths of a vector.
_SIZES = (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 15, 16, 17, 20, 33)
_MARGIN = 4096
_OPTIONS = {"cpp.vec_isa_ok": True}


class Module(torch.nn.Module):
    def __init__(self, program):
        super().__init__()
        self.program = program

    def forward(self, x, y):
        return self.program(x, y)


def _answer(function, inputs):
    try:
        return function(*inputs)
    except (RuntimeError, IndexError, AssertionError, ValueError, ZeroDivisionError):
        return None


def _agree(actual, expected):
    return expected is not None and all(
        a.shape == e.shape and torch.allclose(a, e, 1e-4, 1e-4, equal_nan=True)
        for a, e in zip(actual, expected, strict=True)
    )


def _between_nans(tensor):
    """A read from beside it spoils the result, and a write shows."""
    memory = torch.full([tensor.numel() + 2 * _MARGIN], torch.nan)
    inner = memory[_MARGIN:-_MARGIN].view(tensor.shape).copy_(tensor)
    return inner, memory


class RandomProgramsTest(FolderTest):
    def faults(self, model, eager, exported):
        """`exported` is what else counts as right, and says which sizes must run."""
        for sizes in itertools.product(_SIZES, _SIZES, (0, 1, 4, 28)):
            inputs = random_programs.inputs_of(sizes)
            guarded, memories = zip(*map(_between_nans, inputs), strict=True)
            expected, traced = _answer(eager, inputs), _answer(exported, inputs)
            try:
                actual = model(*guarded)
            except aoti_runner.Error as error:
                # The compiler may narrow a range further, or add a condition of its own.
                is_stated = "expected float32" in str(error) or "sizes where" in str(error)
                if min(sizes) > 1 and traced and expected and not is_stated:
                    yield f"{sizes} is refused: {error}"
                continue
            if not _agree(actual, expected) and not _agree(actual, traced):
                yield f"{sizes} gives {'a wrong' if expected else 'an'} answer"
            if any(
                not m[:_MARGIN].isnan().all() or not m[-_MARGIN:].isnan().all() for m in memories
            ):
                yield f"{sizes} writes beside an input"

    def check(self, seed):
        program = random_programs.draw(seed)
        module, example = Module(program), random_programs.inputs_of(random_programs.EXAMPLE_SIZES)
        path = self.folder / "model.pt2"
        with self.subTest(seed=seed, steps=program.steps), warnings.catch_warnings(action="ignore"):
            exported = torch.export.export(module, example, dynamic_shapes=_SHAPES)
            traced = exported.module()
            torch._inductor.aoti_compile_and_package(
                exported, package_path=str(path), inductor_configs=dict(_OPTIONS)
            )
            stock = list(self.faults(aoti_runner.load(path), module, traced))
            aoti_runner.export(module, example, path, dynamic_shapes=_SHAPES)
            ours = list(self.faults(aoti_runner.load(path), module, module))
            self.assertFalse(
                stock or ours, f"\nstock {len(stock)}: {stock[:4]}\nours {len(ours)}: {ours[:4]}"
            )

    def test_a_few(self):
        for seed in range(3):
            self.check(seed)

    @slow
    def test_hundreds(self):
        """AOTI_SEEDS=first:end chooses others."""
        first, end = map(int, os.environ.get("AOTI_SEEDS", "3:200").split(":"))
        for seed in range(first, end):
            self.check(seed)
