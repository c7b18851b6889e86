"""Exports a classifier that also tells how much each pixel matters to its answer."""

import aoti_runner
import torch
from torch.fx.experimental.proxy_tensor import make_fx

classifier = torch.nn.Sequential(
    torch.nn.Conv2d(3, 8, 3), torch.nn.ReLU(), torch.nn.Flatten(), torch.nn.Linear(8 * 30 * 30, 10)
).requires_grad_(False)


def saliency(image: torch.Tensor) -> torch.Tensor:
    image = image.detach().requires_grad_()
    return torch.autograd.grad(classifier(image).max(), image)[0]


example = torch.randn(1, 3, 32, 32)
aoti_runner.export(make_fx(saliency)(example), example, "saliency.pt2")
