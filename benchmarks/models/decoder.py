"""One step of a Llama-style decoder, whose weights exceed a last-level cache.

The key-value cache is an input that the step writes in place. Repeating a step writes the same
values again, so every timed run does the same work.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from tests.fixtures.harness.marker import fixture
from tests.fixtures.harness.model import Call, Model

VOCABULARY = 8000
LAYERS = 8
HEADS = 9
KEY_HEADS = 3
HEAD_WIDTH = 64
WIDTH = HEADS * HEAD_WIDTH
HIDDEN_WIDTH = 1536
CACHE_LENGTH = 384


def _rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = x.chunk(2, dim=-1)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], dim=-1)


class Layer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.attention_norm = nn.RMSNorm(WIDTH, eps=1e-5)
        self.query = nn.Linear(WIDTH, WIDTH, bias=False)
        self.key = nn.Linear(WIDTH, KEY_HEADS * HEAD_WIDTH, bias=False)
        self.value = nn.Linear(WIDTH, KEY_HEADS * HEAD_WIDTH, bias=False)
        self.output = nn.Linear(WIDTH, WIDTH, bias=False)
        self.feed_forward_norm = nn.RMSNorm(WIDTH, eps=1e-5)
        self.gate = nn.Linear(WIDTH, HIDDEN_WIDTH, bias=False)
        self.up = nn.Linear(WIDTH, HIDDEN_WIDTH, bias=False)
        self.down = nn.Linear(HIDDEN_WIDTH, WIDTH, bias=False)

    def forward(
        self, x: Tensor, position: Tensor, cos: Tensor, sin: Tensor, keys: Tensor, values: Tensor
    ) -> Tensor:
        normed = self.attention_norm(x)
        query, key, value = (
            projection(normed).view(1, -1, 1, HEAD_WIDTH)
            for projection in (self.query, self.key, self.value)
        )
        keys[:, :, position] = _rotate(key, cos, sin)
        values[:, :, position] = value
        visible = (torch.arange(CACHE_LENGTH) <= position).view(1, 1, 1, -1)
        attended = functional.scaled_dot_product_attention(
            _rotate(query, cos, sin), keys, values, attn_mask=visible, enable_gqa=True
        )
        x = x + self.output(attended.reshape(1, WIDTH))
        normed = self.feed_forward_norm(x)
        return x + self.down(functional.silu(self.gate(normed)) * self.up(normed))


class Decoder(nn.Module):
    """The output layer is the embedding, so a step reads every weight."""

    def __init__(self) -> None:
        super().__init__()
        self.embedding = nn.Parameter(0.05 * torch.randn(VOCABULARY, WIDTH))
        self.layers = nn.ModuleList(Layer() for _ in range(LAYERS))
        self.norm = nn.RMSNorm(WIDTH, eps=1e-5)
        self.frequencies = nn.Buffer(10_000 ** (-torch.arange(0, HEAD_WIDTH, 2) / HEAD_WIDTH))

    def forward(
        self, token: Tensor, position: Tensor, keys: list[Tensor], values: list[Tensor]
    ) -> Tensor:
        angles = position * self.frequencies
        cos, sin = angles.cos(), angles.sin()
        x = functional.embedding(token, self.embedding)
        for layer, layer_keys, layer_values in zip(self.layers, keys, values, strict=True):
            x = layer(x, position, cos, sin, layer_keys, layer_values)
        return functional.linear(self.norm(x), self.embedding)


def llama_decode_model() -> Model:
    def cache() -> list[Tensor]:
        return [torch.randn(1, KEY_HEADS, CACHE_LENGTH, HEAD_WIDTH) for _ in range(LAYERS)]

    token, position = torch.randint(VOCABULARY, (1,)), torch.tensor([CACHE_LENGTH - 1])
    return Model(Decoder(), Call(token, position, cache(), cache()))


@fixture()
def llama_decode(folder: Path) -> None:
    llama_decode_model().write(folder)
