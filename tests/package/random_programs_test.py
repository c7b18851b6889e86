"""Random programs, exported both ways, are right or refused on the sizes around every boundary."""

import itertools
import multiprocessing
import os
import tempfile
import unittest
import warnings
from concurrent.futures import ProcessPoolExecutor

import aoti_runner
import torch
from torch.export import Dim

from tests.package import random_programs
from tests.package.support import slow

_SHAPES = ([Dim.AUTO, Dim.AUTO], {0: Dim.AUTO})
# Around each slice and window of the programs, and around the widths of a vector.
_SIZES = (0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 12, 15, 16, 17, 20, 33)
_MARGIN = 4096
_OPTIONS = {
    "cpp.vec_isa_ok": True,
    "aot_inductor.compile_wrapper_opt_level": "O0",
    "compile_threads": 1,
}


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


def _may_hide_a_misfit(program):
    """Beside a step that may leave a remainder, a stock package cannot show that a view does."""
    text = " ".join(program.steps)
    return "reshape" in text and any(word in text for word in (":", "pool", "interpolate"))


def _faults(model, eager, exported):
    """`exported` is what else counts as right, and says which sizes must run."""
    for sizes in itertools.product(_SIZES, _SIZES, (0, 1, 4, 28)):
        inputs = random_programs.inputs_of(sizes)
        guarded, memories = zip(*map(_between_nans, inputs), strict=True)
        expected = _answer(eager, inputs)
        try:
            actual = model(*guarded)
        except aoti_runner.Error as error:
            # The compiler may narrow a range further, or add a condition of its own.
            is_stated = "expected float32" in str(error) or "sizes where" in str(error)
            if min(sizes) > 1 and expected and not is_stated and _answer(exported, inputs):
                yield f"{sizes} is refused: {error}"
            continue
        # Eager refuses some empty tensors, as too vague to reshape or pool.
        is_harmless = expected is None and 0 in sizes[:2] and actual[0].nan_to_num().eq(0).all()
        if exported is not eager and expected is None and _may_hide_a_misfit(eager.program):
            continue
        if not (
            is_harmless or _agree(actual, expected) or _agree(actual, _answer(exported, inputs))
        ):
            yield f"{sizes} gives {'a wrong' if expected else 'an'} answer"
        if any(not m[:_MARGIN].isnan().all() or not m[-_MARGIN:].isnan().all() for m in memories):
            yield f"{sizes} writes beside an input"


def _check(seed):
    """Returns what is wrong."""
    program = random_programs.draw(seed)
    module, example = Module(program), random_programs.inputs_of(random_programs.EXAMPLE_SIZES)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = f"{folder}/model.pt2"
        exported = torch.export.export(module, example, dynamic_shapes=_SHAPES)
        traced = exported.module()
        torch._inductor.aoti_compile_and_package(
            exported, package_path=path, inductor_configs=dict(_OPTIONS)
        )
        found = {"stock": list(_faults(aoti_runner.load(path), module, traced))}
        aoti_runner.export(module, example, path, dynamic_shapes=_SHAPES, inductor_configs=_OPTIONS)
        found["export"] = list(_faults(aoti_runner.load(path), module, module))
    return [
        f"seed {seed}, {program.steps}, {way}: {len(faults)} faults, as {faults[:2] + faults[-1:]}"
        for way, faults in found.items()
        if faults
    ]


class RandomProgramsTest(unittest.TestCase):
    @slow
    def test_hundreds(self):
        """AOTI_SEEDS=first:end chooses others."""
        seeds = range(*map(int, os.environ.get("AOTI_SEEDS", "0:200").split(":")))
        with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
            faults = [fault for found in pool.map(_check, seeds) for fault in found]
        self.assertEqual(len(faults), 0, "\n".join(["", *faults]))
