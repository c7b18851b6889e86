"""Decoders in llama.cpp's format. Their weights are random, as time depends on none."""

import importlib
import sys
from pathlib import Path

import numpy as np

from benchmarks.decoder_shapes import LARGE, SMOLLM2, Shape
from tests.fixtures import overlay
from tests.fixtures.harness.marker import fixture


def _matrices(shape: Shape) -> dict[str, tuple[int, int]]:
    width, hidden, keys = shape.width, shape.hidden_width, shape.key_width
    layer = {
        "attn_q": (width, width),
        "attn_k": (keys, width),
        "attn_v": (keys, width),
        "attn_output": (width, width),
        "ffn_gate": (hidden, width),
        "ffn_up": (hidden, width),
        "ffn_down": (width, hidden),
    }
    layers = {f"blk.{i}.{name}": size for i in range(shape.layers) for name, size in layer.items()}
    ends = ("token_embd",) if shape.tied else ("token_embd", "output")
    return dict.fromkeys(ends, (shape.vocabulary, width)) | layers


def _write(folder: Path, shape: Shape) -> None:
    sys.path.append(str(overlay.install("gguf==0.19.0")))
    gguf = importlib.import_module("gguf")
    random = np.random.default_rng(0)
    norms = [f"blk.{i}.{name}_norm" for i in range(shape.layers) for name in ("attn", "ffn")]
    for precision, name in {"f32": "F32", "bf16": "BF16", "int8": "Q8_0", "int4": "Q4_0"}.items():
        kind = gguf.GGMLQuantizationType[name]
        writer = gguf.GGUFWriter(folder / f"{precision}.gguf", "llama")
        writer.add_tokenizer_model("none")
        writer.add_vocab_size(shape.vocabulary)
        writer.add_context_length(2 * shape.cache_length)
        writer.add_block_count(shape.layers)
        writer.add_embedding_length(shape.width)
        writer.add_feed_forward_length(shape.hidden_width)
        writer.add_head_count(shape.heads)
        writer.add_head_count_kv(shape.key_heads)
        writer.add_layer_norm_rms_eps(1e-5)
        for norm in (*norms, "output_norm"):
            writer.add_tensor(f"{norm}.weight", np.ones(shape.width, np.float32))
        for matrix, size in _matrices(shape).items():
            values = gguf.quantize(0.02 * random.standard_normal(size, np.float32), kind)
            writer.add_tensor(f"{matrix}.weight", values, raw_dtype=kind)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()


@fixture()
def decoder_gguf(folder: Path) -> None:
    _write(folder, LARGE)


@fixture()
def smollm2_gguf(folder: Path) -> None:
    _write(folder, SMOLLM2)
