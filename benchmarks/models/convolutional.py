"""Convolutional classifiers of 224 x 224 images, with random weights."""

from pathlib import Path

from torch import nn
from torch.export import Dim

from tests.fixtures.harness.marker import fixture
from tests.fixtures.harness.model import Call, Model
from tests.fixtures.models.architectures import vision
from tests.fixtures.models.architectures.variants import frozen, randomized, statically_quantized
from tests.fixtures.models.architectures.vision import Residual, conv_norm, images


@fixture()
def resnet18_frozen(folder: Path) -> None:
    frozen(vision.resnet18_model()).write(folder)


@fixture()
def mobilenet_v2_frozen(folder: Path) -> None:
    frozen(vision.mobilenet_v2_model()).write(folder)


@fixture()
def resnet18_dynamic(folder: Path) -> None:
    Model(
        vision.resnet18_model().module,
        Call(images(2)),
        dynamic_shapes=({0: Dim("batch", min=1, max=10)},),
        cases={"base": Call(images(1)), "batch": Call(images(10))},
    ).write(folder)


def _bottleneck(inputs: int, width: int, stride: int) -> nn.Module:
    outputs = 4 * width
    body = nn.Sequential(
        conv_norm(inputs, width, 1),
        nn.ReLU(),
        conv_norm(width, width, 3, stride),
        nn.ReLU(),
        conv_norm(width, outputs, 1),
    )
    shortcut = nn.Identity() if inputs == outputs else conv_norm(inputs, outputs, 1, stride)
    return nn.Sequential(Residual(body, shortcut), nn.ReLU())


def resnet50_model() -> Model:
    layers = [conv_norm(3, 64, 7, stride=2), nn.ReLU(), nn.MaxPool2d(3, 2, 1)]
    inputs = 64
    for width, blocks, stride in ((64, 3, 1), (128, 4, 2), (256, 6, 2), (512, 3, 2)):
        for block in range(blocks):
            layers.append(_bottleneck(inputs, width, stride if block == 0 else 1))
            inputs = 4 * width
    return vision.classifier(layers, inputs)


@fixture()
def resnet50(folder: Path) -> None:
    resnet50_model().write(folder)


@fixture()
def resnet50_frozen(folder: Path) -> None:
    frozen(resnet50_model()).write(folder)


def torchvision_model(name: str) -> Model:
    import torchvision

    model = randomized(torchvision.models.get_model(name), Call(images(4)))
    return Model(model.module, Call(images(1)))


@fixture()
def mobilenet_v3_frozen(folder: Path) -> None:
    frozen(torchvision_model("mobilenet_v3_large")).write(folder)


@fixture()
def efficientnet_frozen(folder: Path) -> None:
    frozen(torchvision_model("efficientnet_b0")).write(folder)


@fixture()
def resnet50_int8(folder: Path) -> None:
    statically_quantized(resnet50_model()).write(folder)


@fixture()
def mobilenet_v2_int8(folder: Path) -> None:
    statically_quantized(vision.mobilenet_v2_model()).write(folder)


def alexnet_model() -> Model:
    """Has hidden linear layers of half the usual width, which still hold 91% of the weights."""
    module = nn.Sequential(
        *(nn.Conv2d(3, 64, 11, stride=4, padding=2), nn.ReLU(), nn.MaxPool2d(3, 2)),
        *(nn.Conv2d(64, 192, 5, padding=2), nn.ReLU(), nn.MaxPool2d(3, 2)),
        *(nn.Conv2d(192, 384, 3, padding=1), nn.ReLU()),
        *(nn.Conv2d(384, 256, 3, padding=1), nn.ReLU()),
        *(nn.Conv2d(256, 256, 3, padding=1), nn.ReLU(), nn.MaxPool2d(3, 2)),
        nn.Flatten(),
        *(nn.Linear(256 * 6 * 6, 2048), nn.ReLU()),
        *(nn.Linear(2048, 2048), nn.ReLU()),
        nn.Linear(2048, 1000),
    )
    return randomized(module, Call(images(1)))


@fixture()
def alexnet(folder: Path) -> None:
    alexnet_model().write(folder)
