"""Compiles a small detection head that ends in a custom op, non-maximum suppression.

Also saves an input, and eager PyTorch's answer to it.

Usage: python detector.py FOLDER
"""

import sys
from pathlib import Path

import torch
import torch._inductor.config
from safetensors.torch import save_file
from torch import nn


@torch.library.custom_op("detect::nms", mutates_args=())
def nms(
    boxes: torch.Tensor, scores: torch.Tensor, min_score: float, max_iou: float
) -> torch.Tensor:
    """Returns the indices of the boxes to keep, best first. A box is (x1, y1, x2, y2)."""
    areas = (boxes[:, 2:] - boxes[:, :2]).prod(dim=1)
    starts = torch.maximum(boxes[:, None, :2], boxes[:, :2])
    ends = torch.minimum(boxes[:, None, 2:], boxes[:, 2:])
    shared = (ends - starts).clamp(min=0).prod(dim=2)
    overlaps = shared > max_iou * (areas[:, None] + areas - shared)

    kept: list[int] = []
    for index in scores.argsort(descending=True, stable=True).tolist():
        if scores[index] >= min_score and not overlaps[index, kept].any():
            kept.append(index)
    return torch.tensor(kept, dtype=torch.int64)


@nms.register_fake
def _(boxes: torch.Tensor, scores: torch.Tensor, min_score: float, max_iou: float) -> torch.Tensor:
    count = torch.library.get_ctx().new_dynamic_size()  # Known only when the op runs.
    return boxes.new_empty(count, dtype=torch.int64)


class Detector(nn.Module):
    """Maps features, float32[candidates, 16], to the boxes that survive and their scores."""

    def __init__(self) -> None:
        super().__init__()
        self.head = nn.Sequential(nn.Linear(16, 32), nn.GELU(), nn.Linear(32, 5))

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        predicted = self.head(features)
        centers, radii = 4 * predicted[:, :2], predicted[:, 2:4].sigmoid()
        boxes = torch.cat([centers - radii, centers + radii], dim=1)
        scores = predicted[:, 4].sigmoid()
        kept = nms(boxes, scores, min_score=0.5, max_iou=0.3)
        return boxes[kept], scores[kept]


DYNAMIC_SHAPES = ({0: torch.export.Dim("candidates", min=1, max=4096)},)


@torch.no_grad()
def main(folder: Path) -> None:
    # conda-forge's PyTorch emits scalar kernels without this. Other builds do not need it.
    torch._inductor.config.cpp.vec_isa_ok = True
    torch.manual_seed(0)
    model = Detector().eval()
    features = torch.randn(200, 16)

    folder.mkdir(parents=True, exist_ok=True)
    boxes, scores = model(features)
    save_file({"input0": features}, folder / "inputs.safetensors")
    save_file({"output0": boxes, "output1": scores}, folder / "eager.safetensors")

    program = torch.export.export(model, (features,), dynamic_shapes=DYNAMIC_SHAPES)
    torch._inductor.aoti_compile_and_package(program, package_path=str(folder / "model.pt2"))


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
