"""A Llama-style decoder, whose weights exceed a last-level cache.

The key-value cache is an input that a call writes in place. Repeating a call writes the same
values again, so every timed run does the same work.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from benchmarks.decoder_shapes import LARGE, PROMPT_TOKENS, SMALL, VOCABULARY, Shape
from tests.fixtures.harness.marker import fixture
from tests.fixtures.harness.model import Call, Model
from tests.fixtures.models.architectures.variants import frozen


def _rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    first, second = x.chunk(2, dim=-1)
    return torch.cat([first * cos - second * sin, second * cos + first * sin], dim=-1)


class Layer(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        width = shape.width
        self.attention_norm = nn.RMSNorm(width, eps=1e-5)
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, shape.key_width, bias=False)
        self.value = nn.Linear(width, shape.key_width, bias=False)
        self.output = nn.Linear(width, width, bias=False)
        self.feed_forward_norm = nn.RMSNorm(width, eps=1e-5)
        self.gate = nn.Linear(width, shape.hidden_width, bias=False)
        self.up = nn.Linear(width, shape.hidden_width, bias=False)
        self.down = nn.Linear(shape.hidden_width, width, bias=False)

    def forward(
        self, x: Tensor, positions: Tensor, cos: Tensor, sin: Tensor, keys: Tensor, values: Tensor
    ) -> Tensor:
        """Takes one token at any position, or a prompt that starts at position 0."""
        tokens = len(x)
        normed = self.attention_norm(x)
        query, key, value = (
            projection(normed).view(1, tokens, -1, self.shape.head_width).transpose(1, 2)
            for projection in (self.query, self.key, self.value)
        )
        query, key = _rotate(query, cos, sin), _rotate(key, cos, sin)
        keys[:, :, positions] = key
        values[:, :, positions] = value
        attend = functional.scaled_dot_product_attention
        if tokens == 1:
            visible = (torch.arange(self.shape.cache_length) <= positions).view(1, 1, 1, -1)
            attended = attend(query, keys, values, attn_mask=visible, enable_gqa=True)
        else:
            attended = attend(query, key, value, is_causal=True, enable_gqa=True)
        x = x + self.output(attended.transpose(1, 2).reshape(tokens, -1))
        normed = self.feed_forward_norm(x)
        return x + self.down(functional.silu(self.gate(normed)) * self.up(normed))


class Decoder(nn.Module):
    """Returns the logits of the last token."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        # No buffer, so that it stays float32.
        self.frequencies = 10_000 ** (-torch.arange(0, shape.head_width, 2) / shape.head_width)
        self.embedding = nn.Parameter(0.05 * torch.randn(VOCABULARY, shape.width))
        self.layers = nn.ModuleList(Layer(shape) for _ in range(shape.layers))
        self.norm = nn.RMSNorm(shape.width, eps=1e-5)
        self.head = nn.Linear(shape.width, VOCABULARY, bias=False)
        if shape.tied:
            self.head.weight = self.embedding

    def forward(
        self, tokens: Tensor, positions: Tensor, keys: list[Tensor], values: list[Tensor]
    ) -> Tensor:
        x = functional.embedding(tokens, self.embedding)
        angles = positions.unsqueeze(1) * self.frequencies
        cos, sin = angles.cos().to(x.dtype), angles.sin().to(x.dtype)
        for layer, layer_keys, layer_values in zip(self.layers, keys, values, strict=True):
            x = layer(x, positions, cos, sin, layer_keys, layer_values)
        return self.head(self.norm(x[-1:])).float()


def _model(shape: Shape, tokens: int, dtype: torch.dtype) -> Model:
    def cache() -> list[Tensor]:
        sizes = (1, shape.key_heads, shape.cache_length, shape.head_width)
        return [torch.randn(sizes).to(dtype) for _ in range(shape.layers)]

    positions = torch.arange(tokens) if tokens > 1 else torch.tensor([shape.cache_length - 1])
    call = Call(torch.randint(VOCABULARY, (tokens,)), positions, cache(), cache())
    return Model(Decoder(shape).to(dtype), call)


def llama_decode_model() -> Model:
    return _model(SMALL, 1, torch.float32)


@fixture()
def llama_decode(folder: Path) -> None:
    llama_decode_model().write(folder)


def _large(tokens: int, precision: str) -> Model:
    """The integer precisions are torchao's weight-only recipes, on bfloat16 activations."""
    from torchao import quantization
    from torchao.prototype.quantization.int4 import PrototypeInt4WeightOnlyConfig

    model = _model(LARGE, tokens, torch.float32 if precision == "f32" else torch.bfloat16)
    recipes = {"int8": quantization.Int8WeightOnlyConfig, "int4": PrototypeInt4WeightOnlyConfig}
    if precision in recipes:
        quantization.quantize_(model.module, recipes[precision]())
    return frozen(model)


@fixture()
def decode_f32(folder: Path) -> None:
    _large(1, "f32").write(folder)


@fixture()
def decode_bf16(folder: Path) -> None:
    _large(1, "bf16").write(folder)


@fixture()
def decode_int8(folder: Path) -> None:
    _large(1, "int8").write(folder)


@fixture()
def decode_int4(folder: Path) -> None:
    _large(1, "int4").write(folder)


@fixture()
def prefill_f32(folder: Path) -> None:
    _large(PROMPT_TOKENS, "f32").write(folder)


@fixture()
def prefill_bf16(folder: Path) -> None:
    _large(PROMPT_TOKENS, "bf16").write(folder)


@fixture()
def prefill_int8(folder: Path) -> None:
    _large(PROMPT_TOKENS, "int8").write(folder)


@fixture()
def prefill_int4(folder: Path) -> None:
    _large(PROMPT_TOKENS, "int4").write(folder)
