"""Compiles the model that docs/debugging.md takes apart. It has two things wrong with it.

Also saves an input, and eager PyTorch's answer to it.

Usage: python model.py FOLDER
"""

import sys
from pathlib import Path

import torch
import torch._inductor.config
from safetensors.torch import save_file
from torch import nn


@torch.library.custom_op("demo::deltas", mutates_args=())
def deltas(x: torch.Tensor) -> torch.Tensor:
    """Returns the differences between neighbours in each row."""
    return x.diff(dim=1).contiguous()


@deltas.register_fake
def _(x: torch.Tensor) -> torch.Tensor:
    return x.new_empty(x.shape[0], x.shape[1] - 1)


class Tagger(nn.Module):
    """Maps 257 frames of 64 features to 8 scores for each step between frames."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Linear(64, 256)
        # As it would be if it came from NumPy.
        self.whiten = nn.Buffer(torch.randn(256, 256, dtype=torch.float64) / 16)
        self.head = nn.Linear(256, 8)

    def forward(self, frames: torch.Tensor) -> torch.Tensor:
        steps = deltas(self.embed(frames).relu().t()).t()
        scores: torch.Tensor = self.head((steps.double() @ self.whiten).float())
        return scores.softmax(dim=1)


@torch.no_grad()
def main(folder: Path) -> None:
    # conda-forge's PyTorch emits scalar kernels without this. Other builds do not need it.
    torch._inductor.config.cpp.vec_isa_ok = True
    torch.manual_seed(0)
    model, frames = Tagger().eval(), torch.randn(257, 64)

    folder.mkdir(parents=True, exist_ok=True)
    save_file({"input0": frames}, folder / "x.safetensors")
    save_file({"output0": model(frames)}, folder / "eager.safetensors")
    program = torch.export.export(model, (frames,))
    torch._inductor.aoti_compile_and_package(program, package_path=str(folder / "model.pt2"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
