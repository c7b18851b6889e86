"""The pinned packages of the peers, which are installed into the cache on first use."""

import importlib
import sys
from typing import Any

from tests.fixtures import overlay

ONNX_RUNTIME_VERSION = "1.32.0"
OPENVINO_VERSION = "2026.5.1"
LLAMA_CPP_PYTHON_VERSION = "0.3.38"

_ONNX_PINS = (
    f"onnxruntime=={ONNX_RUNTIME_VERSION}",
    "flatbuffers==26.12.11",
    # For PyTorch's exporter.
    "ml_dtypes==0.7.0",
    "onnx==1.24.0",
    "onnx-ir==1.2.0",
    "onnxscript==0.7.2",
    "protobuf==7.37.1",
)


def import_onnx() -> Any:
    """Returns ONNX Runtime, and makes the exporter's packages importable."""
    sys.path.append(str(overlay.install(*_ONNX_PINS)))
    onnxruntime = importlib.import_module("onnxruntime")
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def import_openvino() -> Any:
    """Its telemetry is a dependency, and so is not installed."""
    sys.path.append(str(overlay.install(f"openvino=={OPENVINO_VERSION}")))
    return importlib.import_module("openvino")
