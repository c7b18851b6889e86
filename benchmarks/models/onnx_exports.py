"""ONNX forms. Every fixture starts from one seed, so each has the weights of its namesake."""

from pathlib import Path

import torch

from benchmarks import onnx_packages
from tests.fixtures.harness.marker import fixture
from tests.fixtures.harness.model import Model
from tests.fixtures.models.architectures.transformer import bert_model
from tests.fixtures.models.architectures.vision import mobilenet_v2_model, resnet18_model


def _export(model: Model, folder: Path) -> None:
    onnx_packages.make_importable()
    torch.onnx.export(model.export(), (), folder / "model.onnx", external_data=False, verbose=False)


@fixture()
def bert_onnx(folder: Path) -> None:
    _export(bert_model(), folder)


@fixture()
def resnet18_onnx(folder: Path) -> None:
    _export(resnet18_model(), folder)


@fixture()
def mobilenet_v2_onnx(folder: Path) -> None:
    _export(mobilenet_v2_model(), folder)
