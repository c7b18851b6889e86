"""Compiles a pretrained chat model to one package, with its tokenizer."""

import argparse
from typing import Any

import aoti_runner
import torch
import transformers
from torch import Tensor, nn
from torch.export import Dim


def attend(
    layer: Any, query: Tensor, key: Tensor, value: Tensor, _mask: None, **given: Any
) -> tuple[Tensor, None]:
    """Adds the new keys and values to the layer's cache, and attends to the part that is filled."""
    positions, filled = given["positions"], given["filled"]
    layer.keys.index_copy_(2, positions, key)
    layer.values.index_copy_(2, positions, value)
    attended = nn.functional.scaled_dot_product_attention(
        query,
        layer.keys.narrow(2, 0, filled),
        layer.values.narrow(2, 0, filled),
        attn_mask=given["visible"],
        scale=given["scaling"],
        enable_gqa=True,
    )
    return attended.transpose(1, 2), None


class Chat(nn.Module):
    """A decoder whose key-value cache lies in buffers, which makes it the state of a session."""

    def __init__(self, model: Any, context: int) -> None:
        super().__init__()
        self.model = model
        self.context = context
        transformers.AttentionInterface.register("cached", attend)
        model.set_attn_implementation("cached")
        for layer in model.model.layers:
            attention = layer.self_attn
            shape = (1, model.config.num_key_value_heads, context, attention.head_dim)
            attention.register_buffer("keys", torch.zeros(shape), persistent=False)
            attention.register_buffer("values", torch.zeros(shape), persistent=False)

    def _next_logits(self, tokens: Tensor, positions: Tensor, is_masked: bool) -> Tensor:
        filled = positions.max().item() + 1
        torch._check(filled >= 1)
        torch._check(filled <= self.context)
        result = self.model(
            tokens[None],
            position_ids=positions[None],
            use_cache=False,
            logits_to_keep=1,
            positions=positions,
            filled=filled,
            visible=torch.arange(filled) <= positions[:, None] if is_masked else None,
        )
        return result.logits.flatten()

    def prefill(self, tokens: Tensor, positions: Tensor) -> Tensor:
        """Reads any number of tokens, and scores each one that could come next."""
        return self._next_logits(tokens, positions, is_masked=True)

    def decode(self, token: Tensor, position: Tensor) -> Tensor:
        """The same for one token, for which it is faster."""
        return self._next_logits(token, position, is_masked=False)

    def sample(self, logits: Tensor, temperature: Tensor) -> Tensor:
        """Draws one of the 40 likeliest tokens."""
        best, tokens = logits.topk(40)
        return tokens[torch.multinomial((best / temperature).softmax(0), 1)]


def export(model: Any, context: int, path: str, tokenizer: str) -> None:
    length = {0: Dim("length", min=2, max=context)}
    prompt = torch.arange(3, 11), torch.arange(8)
    token = torch.tensor([5]), torch.tensor([8])
    scores = torch.randn(model.config.vocab_size), torch.ones(1)
    entry_points = {
        "prefill": aoti_runner.EntryPoint(prompt, dynamic_shapes=(length, length)),
        "decode": aoti_runner.EntryPoint(token),
        "sample": aoti_runner.EntryPoint(scores, check=False),
    }
    files = {"tokenizer.json": tokenizer, "context": str(context)}
    aoti_runner.export(Chat(model, context), entry_points, path, extra_files=files)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("path", help="the .pt2 file to write")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M-Instruct")
    parser.add_argument("--context", type=int, default=2048, help="a conversation's most tokens")
    options = parser.parse_args()

    model = transformers.AutoModelForCausalLM.from_pretrained(options.model, dtype=torch.float32)
    tokenizer = transformers.AutoTokenizer.from_pretrained(options.model)
    export(model, options.context, options.path, tokenizer.backend_tokenizer.to_str())


if __name__ == "__main__":
    main()
