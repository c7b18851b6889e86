"""Compiles a small image classifier, and saves an input with eager PyTorch's answer to it.

Usage: python compile_model.py FOLDER
"""

import sys
from pathlib import Path

import torch
import torch._inductor.config
from safetensors.torch import save_file
from torch import nn

# conda-forge's PyTorch emits scalar kernels without this. Other builds do not need it.
torch._inductor.config.cpp.vec_isa_ok = True


@torch.no_grad()
def main(folder: Path) -> None:
    torch.manual_seed(0)
    model = nn.Sequential(
        nn.Conv2d(3, 16, kernel_size=3, padding=1),
        nn.GELU(),
        nn.MaxPool2d(4),
        nn.Flatten(),
        nn.Linear(16 * 8 * 8, 10),
        nn.Softmax(dim=1),
    ).eval()
    images = torch.randn(4, 3, 32, 32)

    folder.mkdir(parents=True, exist_ok=True)
    save_file({"input0": images}, folder / "inputs.safetensors")
    save_file({"output0": model(images)}, folder / "eager.safetensors")

    batch = torch.export.Dim("batch", min=1, max=64)
    program = torch.export.export(model, (images,), dynamic_shapes=({0: batch},))
    torch._inductor.aoti_compile_and_package(program, package_path=str(folder / "model.pt2"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
