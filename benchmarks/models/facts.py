"""What each model computes and stores, as counted on its eager module and by no runtime."""

import json
import weakref
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.utils import _pytree as pytree
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.flop_counter import FlopCounterMode

from benchmarks.models import convolutional, decoder, transformer
from tests.fixtures.harness.marker import fixture
from tests.fixtures.harness.model import Call, Model
from tests.fixtures.models.architectures import vision
from tests.fixtures.models.architectures.transformer import bert_model, llama_model
from tests.fixtures.models.layers import perceptron

MODELS: dict[str, Callable[[], Model]] = {
    "mlp": lambda: Model(perceptron(10, 16, 1), Call(torch.randn(8, 10))),
    "llama": llama_model,
    "llama_prefill": transformer.llama_prefill_model,
    "llama_decode": decoder.llama_decode_model,
    "bert": bert_model,
    "vit_tiny": transformer.vit_tiny_model,
    "resnet18": vision.resnet18_model,
    "resnet50": convolutional.resnet50_model,
    "mobilenet_v2": vision.mobilenet_v2_model,
    "alexnet": convolutional.alexnet_model,
}


class PeakOfTemporaries(TorchDispatchMode):
    """Finds the most bytes that operators' results occupy at one time."""

    def __init__(self, existing: Iterable[Tensor]) -> None:
        super().__init__()
        self._sizes = {tensor.untyped_storage().data_ptr(): 0 for tensor in existing}
        self.peak = 0

    def __torch_dispatch__(self, op: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        results = op(*args, **(kwargs or {}))
        for result in pytree.tree_leaves(results):
            if isinstance(result, Tensor):
                self._add(result.untyped_storage())
        self.peak = max(self.peak, sum(self._sizes.values()))
        return results

    def _add(self, storage: torch.UntypedStorage) -> None:
        if storage.data_ptr() not in self._sizes:
            self._sizes[storage.data_ptr()] = storage.nbytes()
            weakref.finalize(storage, self._sizes.pop, storage.data_ptr())


def _count(model: Model) -> dict[str, int]:
    module, call = model.module.eval().requires_grad_(False), model.example
    weights = [*module.parameters(), *module.buffers()]
    # The counter does not know the CPU's fused attention, but it knows the two products.
    with sdpa_kernel(SDPBackend.MATH), FlopCounterMode(display=False) as counter:
        module(*call.args, **call.kwargs)
    with PeakOfTemporaries([*weights, *call.tensors()]) as temporaries:
        module(*call.args, **call.kwargs)
    input_bytes = sum(tensor.nbytes for tensor in call.tensors())
    return {
        "flops": counter.get_total_flops(),
        "weight_bytes": sum(tensor.nbytes for tensor in weights),
        "input_bytes": input_bytes,
        "activation_bytes": input_bytes + temporaries.peak,
    }


@fixture()
def facts(folder: Path) -> None:
    counts = {name: _count(make()) for name, make in MODELS.items()}
    (folder / "facts.json").write_text(json.dumps(counts, indent=2))
