"""The pinned ONNX packages, which are installed into the cache on first use."""

import sys

from tests.fixtures import overlay

RUNTIME_VERSION = "1.32.0"

_PINS = (
    f"onnxruntime=={RUNTIME_VERSION}",
    "flatbuffers==26.12.11",
    # For PyTorch's exporter.
    "ml_dtypes==0.7.0",
    "onnx==1.24.0",
    "onnx-ir==1.2.0",
    "onnxscript==0.7.2",
    "protobuf==7.37.1",
)


def make_importable() -> None:
    sys.path.append(str(overlay.install(*_PINS)))
