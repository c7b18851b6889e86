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
from ._exporting.entry_points import EntryPoint
from ._exporting.export import export
from ._load import load, load_package
from ._metrics import metrics, prometheus_metrics
from ._model import Model
from ._ops import Ops
from ._options import scope
from ._package import Package
from ._record import Record
from ._runner import Runner
from ._session import Session
from ._signature import Dim, Input, Signature
from ._tensors import Tensor
from ._weights import WeightInfo, Weights

__version__ = VERSION

__all__ = [
    "PREFIX",
    "BadFormatError",
    "CudaTensor",
    "Dim",
    "EntryPoint",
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
    "Package",
    "Record",
    "Runner",
    "Session",
    "Signature",
    "Tensor",
    "UnsupportedError",
    "WeightInfo",
    "Weights",
    "copy_to",
    "export",
    "load",
    "load_package",
    "metrics",
    "prometheus_metrics",
    "scope",
]
