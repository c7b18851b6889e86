"""Transformers as Hugging Face implements them, with random weights."""

from pathlib import Path

import torch
import transformers
from torch.export import Dim

from tests.fixtures.harness.marker import fixture
from tests.fixtures.harness.model import Call, Model
from tests.fixtures.models.architectures.transformer import VOCABULARY, Outputs, bert_model
from tests.fixtures.models.architectures.variants import frozen


@fixture()
def bert_frozen(folder: Path) -> None:
    frozen(bert_model()).write(folder)


@fixture()
def bert_dynamic(folder: Path) -> None:
    def call(batch: int, length: int) -> Call:
        mask = (torch.arange(length) < 0.9 * length).long().repeat(batch, 1)
        return Call(input_ids=torch.randint(VOCABULARY, mask.shape) * mask, attention_mask=mask)

    sizes = {0: Dim("batch", min=1, max=10), 1: Dim("length", min=2, max=500)}
    Model(
        bert_model().module,
        call(2, 50),
        dynamic_shapes={"input_ids": sizes, "attention_mask": sizes},
        cases={"base": call(1, 50), "batch": call(10, 50), "length": call(1, 500)},
    ).write(folder)


def vit_tiny_model() -> Model:
    config = transformers.ViTConfig(hidden_size=192, num_attention_heads=3, intermediate_size=768)
    module = Outputs(transformers.ViTModel(config), "last_hidden_state", "pooler_output")
    return Model(module, Call(pixel_values=torch.randn(1, 3, 224, 224)))


@fixture()
def vit_tiny(folder: Path) -> None:
    vit_tiny_model().write(folder)


@fixture()
def vit_tiny_frozen(folder: Path) -> None:
    frozen(vit_tiny_model()).write(folder)


def llama_prefill_model() -> Model:
    config = transformers.LlamaConfig(
        vocab_size=VOCABULARY,
        hidden_size=576,
        intermediate_size=1536,
        num_hidden_layers=4,
        num_attention_heads=9,
        num_key_value_heads=3,
        use_cache=False,
    )
    module = Outputs(transformers.LlamaForCausalLM(config), "logits")
    return Model(module, Call(input_ids=torch.randint(VOCABULARY, (1, 128))))


@fixture()
def llama_prefill(folder: Path) -> None:
    llama_prefill_model().write(folder)
