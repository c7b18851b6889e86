"""A sentence encoder with its published weights, on 128 tokens of text."""

from pathlib import Path

import transformers

from tests.fixtures.harness.marker import fixture
from tests.fixtures.harness.model import Call, Model
from tests.fixtures.models.architectures.pretrained import SentenceEmbedding
from tests.fixtures.models.architectures.variants import frozen

_NAME = "sentence-transformers/all-MiniLM-L6-v2"
_TEXT = "The ferry left the harbour at dawn, and by noon the island's lighthouse was in sight. "


def minilm_model() -> Model:
    tokenizer = transformers.AutoTokenizer.from_pretrained(_NAME)
    batch = tokenizer([5 * _TEXT], padding="max_length", max_length=128, return_tensors="pt")
    module = SentenceEmbedding(transformers.AutoModel.from_pretrained(_NAME))
    return Model(module, Call(batch["input_ids"], batch["attention_mask"]))


@fixture()
def minilm_frozen(folder: Path) -> None:
    frozen(minilm_model()).write(folder)


@fixture()
def minilm_int8(folder: Path) -> None:
    from torchao import quantization

    model = frozen(minilm_model())
    quantization.quantize_(model.module, quantization.Int8DynamicActivationInt8WeightConfig())
    model.write(folder)
