"""The models whose steady state is measured, and their targets."""

from dataclasses import dataclass

FROZEN_SUFFIX = "_frozen"
DECODER = "llama_decode"


@dataclass(frozen=True)
class Subject:
    title: str
    iterations: int  # About a third of a second's worth on two cores.
    target: float  # The speed-up over libtorch.


# By fixture.
SUBJECTS = {
    "mlp": Subject("Tiny MLP", 100_000, 3),
    "bert": Subject("BERT", 15, 1.3),
    "llama": Subject("Llama prefill, tiny", 300, 1.3),
    "llama_prefill": Subject("Llama prefill", 11, 1.3),
    "vit_tiny": Subject("ViT-tiny", 15, 1.3),
    DECODER: Subject("Llama decoding", 60, 1.3),
    "resnet18": Subject("ResNet-18", 11, 1.6),
    "resnet50": Subject("ResNet-50", 7, 1.6),
    "mobilenet_v2": Subject("MobileNetV2", 31, 1.6),
    "alexnet": Subject("AlexNet", 21, 1.3),
    "bert_frozen": Subject("BERT, frozen", 15, 1.1),
    "vit_tiny_frozen": Subject("ViT-tiny, frozen", 15, 1.1),
    "resnet18_frozen": Subject("ResNet-18, frozen", 15, 1.1),
    "mobilenet_v2_frozen": Subject("MobileNetV2, frozen", 51, 1.1),
}


def unfrozen(model: str) -> str:
    """Returns the fixture that has the same module, compiled with the default options."""
    return model.removesuffix(FROZEN_SUFFIX)
