"""Pretrained models, each with its answers in float64 as the case "float64"."""

import copy
import pydoc_data.topics
from pathlib import Path

import torch
import transformers
from torch import Tensor, nn

from benchmarks.models.encoder import minilm_model
from tests.fixtures.harness import tensor_file
from tests.fixtures.harness.marker import fixture
from tests.fixtures.harness.model import Call, Model
from tests.fixtures.models.architectures.timm_import import import_timm
from tests.fixtures.models.architectures.variants import frozen

_LANGUAGE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_WINDOW_TOKENS = 512
_WINDOWS = 4


def _write(model: Model, folder: Path, wide: nn.Module | None = None) -> None:
    """`wide` is the module in float64, where a plain conversion does not give that."""
    frozen(model).write(folder)
    wide = (wide or copy.deepcopy(model.module)).double().eval()
    inputs = [x.double() if x.is_floating_point() else x for x in model.example.args]
    outputs = wide(*inputs)
    first = outputs if isinstance(outputs, Tensor) else outputs[0]
    tensor_file.save_numbered(folder / "float64.outputs.safetensors", "output", [first])


class States(nn.Module):
    def __init__(self, encoder: nn.Module) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        return self.encoder(tokens, attention_mask=mask).last_hidden_state


@fixture()
def minilm_accuracy(folder: Path) -> None:
    model = minilm_model()
    _write(Model(States(model.module.encoder), model.example), folder)


def _classifier(name: str) -> Model:
    smooth = nn.functional.interpolate(torch.randn(4, 3, 14, 14), size=224, mode="bicubic")
    return Model(import_timm().create_model(name, pretrained=True), Call(smooth))


@fixture()
def resnet18_accuracy(folder: Path) -> None:
    _write(_classifier("resnet18.a1_in1k"), folder)


@fixture()
def resnet50_accuracy(folder: Path) -> None:
    _write(_classifier("resnet50.a1_in1k"), folder)


class Scorer(nn.Module):
    """Returns a sample of the logits, and the negative log-likelihood of each next token."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, tokens: Tensor) -> tuple[Tensor, Tensor]:
        logits = self.model(tokens, use_cache=False).logits[0]
        logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
        losses = nn.functional.cross_entropy(logits[:-1], tokens[0, 1:], reduction="none")
        return logits[:, ::64].contiguous(), losses


def _language_model(dtype: torch.dtype) -> Model:
    """Its cases are windows of the Python Software Foundation's language reference."""
    topics = pydoc_data.topics.topics
    text = " ".join(" ".join(topics[name] for name in ("objects", "execmodel")).split())
    tokens = transformers.AutoTokenizer.from_pretrained(_LANGUAGE_MODEL)(text)["input_ids"]
    windows = torch.tensor(tokens[: _WINDOWS * _WINDOW_TOKENS]).view(_WINDOWS, 1, -1)
    module = transformers.AutoModelForCausalLM.from_pretrained(_LANGUAGE_MODEL, dtype=dtype)
    first, *others = (Call(window.clone()) for window in windows)
    return Model(Scorer(module), first, cases={f"window{i}": c for i, c in enumerate(others, 1)})


@fixture()
def smollm_accuracy(folder: Path) -> None:
    _write(_language_model(torch.float32), folder)


@fixture()
def smollm_int4_accuracy(folder: Path) -> None:
    """Its reference has the same rounded weights, so what is left is the arithmetic's error."""
    from torchao import quantization
    from torchao.prototype.quantization.int4 import PrototypeInt4WeightOnlyConfig

    model = _language_model(torch.bfloat16)
    wide = copy.deepcopy(model.module)
    recipe = PrototypeInt4WeightOnlyConfig(group_size=64)
    quantization.quantize_(model.module.model.model, recipe)
    for name, layer in model.module.model.model.named_modules():
        if isinstance(layer, nn.Linear):
            packed = layer.weight
            identity = torch.eye(layer.in_features)
            factors = packed.scale_and_zero.float()
            values = torch.ops.aten._weight_int4pack_mm_for_cpu(identity, packed.qdata, 64, factors)
            wide.model.model.get_submodule(name).weight = nn.Parameter(values.t())
    _write(Model(model.module, model.example), folder, wide)
