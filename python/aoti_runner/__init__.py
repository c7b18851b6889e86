"""Runs models compiled by PyTorch's AOTInductor, without PyTorch.

model = aoti_runner.load("model.pt2")
scores = model(x, mask=m)
"""

from ._abi import PREFIX, VERSION
from ._cuda import CudaTensor, copy_to
from ._errors import (
    BadFormatError,
    Error,
    InvalidArgumentError,
    ModelError,
    NotFoundError,
    OperatingSystemError,
    OutOfMemoryError,
    UnsupportedError,
)
from ._exporting.check import ExportError
from ._exporting.export import export
from ._load import load
from ._metrics import metrics, prometheus_metrics
from ._model import Model
from ._ops import Ops
from ._options import scope
from ._pytree import Record
from ._signature import Dim, Input, Signature
from ._tensors import Tensor
from ._weights import WeightInfo, Weights

__version__ = VERSION

__all__ = [
    "PREFIX",
    "BadFormatError",
    "CudaTensor",
    "Dim",
    "Error",
    "ExportError",
    "Input",
    "InvalidArgumentError",
    "Model",
    "ModelError",
    "NotFoundError",
    "OperatingSystemError",
    "Ops",
    "OutOfMemoryError",
    "Record",
    "Signature",
    "Tensor",
    "UnsupportedError",
    "WeightInfo",
    "Weights",
    "copy_to",
    "export",
    "load",
    "metrics",
    "prometheus_metrics",
    "scope",
]
