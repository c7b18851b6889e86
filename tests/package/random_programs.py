"""Draws small programs whose kernels depend on the sizes in awkward ways."""

import random
from dataclasses import dataclass

import torch
from torch.nn import functional

# In each, x is a matrix and stays one. A letter in braces is drawn from _CHOICES.
_STEPS = (
    "x[{n}:]",
    "x[:{n}]",
    "x[-{n}:]",
    "x[:-{n}]",
    "x[:, {n}:]",
    "x[:, :{n}]",
    "x[:, -{n}:]",
    "x[:, 1:-1]",
    "x[::2]",
    "x[:, 1::2]",
    "x[{n}][None]",
    "x[:, -{n}][:, None]",
    "x[1:] - x[:-1]",
    "x[:, : x.shape[1] // 2]",
    "x.t()",
    "x.flip({d})",
    "x.roll({n}, {d})",
    "x.reshape(1, -1)",
    "x.reshape(-1, 2)",
    "x.reshape(x.shape[0], -1, 2).sum(2)",
    "x.repeat(2, 1)",
    "F.pad(x, ({n}, 1))",
    "F.pad(x, (0, 0, -1, {n}))",
    "F.pad(x, (1, {n}), mode='reflect')",
    "F.pad(x, ({n}, 0), mode='replicate')",
    "torch.cat([x, x * 2], {d})",
    "torch.cat([x, y[:, :1].expand(-1, x.shape[1])])",
    "torch.cat([x[{n}:], x[:1]])",
    "x + y[: x.shape[0], :1]",
    "F.max_pool2d(x[None], 2)[0]",
    "F.avg_pool2d(x[None], 3, 2, 1)[0]",
    "F.avg_pool1d(x, {n} + 1)",
    "F.interpolate(x[None], scale_factor=2.0)[0]",
    "x + F.interpolate(F.max_pool1d(x, 2)[None], scale_factor=2.0)[0]",
    "x.sum({d}, keepdim=True)",
    "x.mean({d}, keepdim=True)",
    "x.amax({d}, keepdim=True)",
    "x.softmax({d})",
    "x.cumsum({d})",
    "x.tril()",
)
_CHOICES = {"n": (1, 2, 3), "d": (0, 1)}
EXAMPLE_SIZES = (12, 20, 28)


@dataclass(frozen=True)
class Program:
    steps: tuple[str, ...]

    def __call__(self, x: torch.Tensor, y: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        for step in self.steps:
            x = eval(step, {"x": x, "y": y, "F": functional, "torch": torch})
        return x * 3, y + 1


def inputs_of(sizes: tuple[int, ...]) -> tuple[torch.Tensor, torch.Tensor]:
    """x has the first two sizes, and y the third."""
    return torch.randn(sizes[:2]), torch.randn(sizes[2], 2)


def draw(seed: int) -> Program:
    """One that eager PyTorch runs on the example."""
    generator = random.Random(seed)
    while True:
        steps = [
            step.format(**{letter: generator.choice(values) for letter, values in _CHOICES.items()})
            for step in generator.sample(_STEPS, generator.randint(1, 3))
        ]
        program = Program(tuple(steps))
        try:
            if program(*inputs_of(EXAMPLE_SIZES))[0].numel():
                return program
        except (RuntimeError, IndexError):
            continue
