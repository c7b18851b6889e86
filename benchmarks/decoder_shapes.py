"""The sizes of the Llama-style decoders, which every runtime's copy of them shares."""

from dataclasses import dataclass

VOCABULARY = 8000
PROMPT_TOKENS = 128


@dataclass(frozen=True)
class Shape:
    layers: int
    heads: int
    key_heads: int
    head_width: int
    hidden_width: int
    cache_length: int
    tied: bool  # Whether the output layer is the embedding.
    vocabulary: int = VOCABULARY

    @property
    def width(self) -> int:
        return self.heads * self.head_width

    @property
    def key_width(self) -> int:
        return self.key_heads * self.head_width

    def step_bytes(self, weight_bits: float, cache_bits: int) -> float:
        """What decoding one token must read: the linear layers and the cache."""
        layer = self.width * (2 * self.width + 2 * self.key_width + 3 * self.hidden_width)
        weights = self.layers * layer + self.vocabulary * self.width
        cache = self.layers * 2 * self.cache_length * self.key_width
        return (weights * weight_bits + cache * cache_bits) / 8


SMALL = Shape(8, 9, 3, 64, 1536, 384, tied=True)
LARGE = Shape(4, 12, 4, 128, 4096, 256, tied=False)
SMOLLM2 = Shape(30, 9, 3, 64, 1536, 2048, tied=True, vocabulary=49_152)
