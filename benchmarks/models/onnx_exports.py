"""ONNX forms. Every fixture starts from one seed, so each has the weights of its namesake."""

import importlib
from pathlib import Path
from types import SimpleNamespace

import torch

from benchmarks import peer_packages
from benchmarks.models.convolutional import resnet50_model, torchvision_model
from benchmarks.models.encoder import minilm_model
from tests.fixtures.harness.marker import fixture
from tests.fixtures.harness.model import Model
from tests.fixtures.models.architectures.transformer import bert_model
from tests.fixtures.models.architectures.vision import mobilenet_v2_model, resnet18_model


def _export(model: Model, folder: Path) -> None:
    peer_packages.import_onnx()
    torch.onnx.export(model.export(), (), folder / "model.onnx", external_data=False, verbose=False)


def _export_with_static_int8(model: Model, folder: Path) -> None:
    _export(model, folder)
    tools = importlib.import_module("onnxruntime.quantization")
    graph = importlib.import_module("onnx").load(folder / "model.onnx").graph
    batches = iter([{graph.input[0].name: model.example.args[0].numpy()}])
    tools.quantize_static(
        folder / "model.onnx",
        folder / "int8.onnx",
        SimpleNamespace(get_next=lambda: next(batches, None)),
        per_channel=True,
        activation_type=tools.QuantType.QUInt8,
    )


@fixture()
def bert_onnx(folder: Path) -> None:
    _export(bert_model(), folder)


@fixture()
def minilm_onnx(folder: Path) -> None:
    _export(minilm_model(), folder)
    importlib.import_module("onnxruntime.quantization").quantize_dynamic(
        folder / "model.onnx", folder / "int8.onnx", ["MatMul"], per_channel=True
    )


@fixture()
def resnet18_onnx(folder: Path) -> None:
    _export(resnet18_model(), folder)


@fixture()
def resnet50_onnx(folder: Path) -> None:
    _export_with_static_int8(resnet50_model(), folder)


@fixture()
def mobilenet_v2_onnx(folder: Path) -> None:
    _export_with_static_int8(mobilenet_v2_model(), folder)


@fixture()
def mobilenet_v3_onnx(folder: Path) -> None:
    _export(torchvision_model("mobilenet_v3_large"), folder)


@fixture()
def efficientnet_onnx(folder: Path) -> None:
    _export(torchvision_model("efficientnet_b0"), folder)
