"""The models of the check, with random weights. They need nothing but PyTorch."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn


@dataclass(frozen=True)
class Example:
    """A module and its inputs, on the CPU.

    Attributes:
        tolerance: The error allowed, relative to an output's largest value.
    """

    module: nn.Module
    inputs: tuple[Tensor, ...]
    tolerance: float = 5e-4


class BertLayer(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.projections = nn.ModuleList(nn.Linear(width, width) for _ in range(3))
        self.merge = nn.Linear(width, width)
        self.feed = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in range(2))

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        heads = [each(x).unflatten(-1, (-1, 64)).transpose(1, 2) for each in self.projections]
        attended = nn.functional.scaled_dot_product_attention(*heads, attn_mask=mask)
        x = self.norms[0](x + self.merge(attended.transpose(1, 2).flatten(2)))
        return self.norms[1](x + self.feed(x))


class Bert(nn.Module):
    def __init__(self, layers: int, width: int, vocabulary: int) -> None:
        super().__init__()
        self.words = nn.Embedding(vocabulary, width)
        self.places = nn.Embedding(512, width)
        self.norm = nn.LayerNorm(width)
        self.layers = nn.ModuleList(BertLayer(width) for _ in range(layers))

    def forward(self, ids: Tensor, mask: Tensor) -> Tensor:
        x = self.norm(self.words(ids) + self.places.weight[: ids.shape[1]])
        for layer in self.layers:
            x = layer(x, mask[:, None, None, :] > 0)
        return x.float()


def _convolution(inputs: int, outputs: int, size: int, stride: int) -> nn.Module:
    norm = nn.BatchNorm2d(outputs)
    norm.running_mean.normal_(std=0.1)
    return nn.Sequential(nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False), norm)


class Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        stride = outputs // inputs
        self.first = _convolution(inputs, outputs, 3, stride)
        self.second = _convolution(outputs, outputs, 3, 1)
        self.shortcut = nn.Identity() if stride == 1 else _convolution(inputs, outputs, 1, stride)

    def forward(self, x: Tensor) -> Tensor:
        return (self.second(self.first(x).relu()) + self.shortcut(x)).relu()


class Softcapped(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.layers = nn.ModuleList(nn.Linear(64, 64) for _ in range(4))

    def forward(self, x: Tensor) -> Tensor:
        for layer in self.layers:
            x = torch.ops.demo.softcap(layer(x), 0.5)
        return x


def load_softcap(library: Path) -> None:
    torch.ops.load_library(library)
    torch.library.register_fake("demo::softcap", lambda x, cap: x.new_empty(x.shape))


def _mlp(small: bool) -> Example:
    width = 64 if small else 1024
    layers = [nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU()]
    return Example(nn.Sequential(*layers, nn.Linear(width, 10)), (torch.randn(8, width),))


def _bert(small: bool) -> Example:
    module, length = (Bert(2, 128, 100), 24) if small else (Bert(12, 768, 30522), 128)
    mask = (torch.arange(length) < length - 5).long()
    return Example(module, (torch.randint(100, (1, length)), mask[None]))


def _bert_float16(small: bool) -> Example:
    example = _bert(small)
    return Example(example.module.half(), example.inputs, tolerance=2e-2)


def _resnet18(small: bool) -> Example:
    width, side = (8, 32) if small else (64, 224)
    widths = [width * factor for factor in (1, 1, 1, 2, 2, 4, 4, 8, 8)]
    stem = [_convolution(3, width, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(widths[-1], 1000)]
    module = nn.Sequential(*stem, *map(Block, widths, widths[1:]), *head)
    return Example(module, (torch.randn(1, 3, side, side),))


def _custom_op(small: bool) -> Example:
    return Example(Softcapped(), (torch.randn(8, 64),))


#: Each takes whether to make a small version.
MODELS: dict[str, Callable[[bool], Example]] = {
    "mlp": _mlp,
    "bert": _bert,
    "bert_float16": _bert_float16,
    "resnet18": _resnet18,
    "custom_op": _custom_op,
}
