"""A model that does next to nothing, with as many buffers as a small language model has."""

from pathlib import Path

import torch
from torch import Tensor, nn

from tests.fixtures.harness.marker import fixture
from tests.fixtures.harness.model import Call, Model


class ManyBuffers(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        for index in range(60):
            self.register_buffer(f"cache{index}", torch.randn(16))

    def forward(self, x: Tensor) -> Tensor:
        for buffer in self.buffers():
            x = buffer.mul_(0.5).add_(x) / 2
        return x


@fixture()
def many_buffers(folder: Path) -> None:
    Model(ManyBuffers(), Call(torch.randn(16))).write(folder)
