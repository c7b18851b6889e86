"""Runs models compiled by PyTorch's AOTInductor, without PyTorch.

model = aoti_runner.load("model.pt2")
scores = model(x, mask=m)
"""

from ._abi import PREFIX, VERSION
from ._cancellation import Cancellation
from ._cuda import CudaTensor, copy_to
from ._errors import (
    BadFormatError,
    CancelledError,
    Error,
    InvalidArgumentError,
    ModelError,
    NotFoundError,
    OperatingSystemError,
    OutOfMemoryError,
    RunTimeoutError,
    UnsupportedError,
)
from ._exporting.check import ExportError
from ._exporting.entry_points import EntryPoint
from ._exporting.export import export
from ._hooks import connect as _connect
from ._load import load, load_package
from ._metrics import metrics, prometheus_metrics
from ._model import Model
from ._ops import Ops
from ._options import scope
from ._package import Package
from ._record import Record
from ._reports import check, inspect
from ._runner import Runner
from ._session import Session
from ._signature import Dim, Input, Output, Signature
from ._tensors import Tensor
from ._weights import WeightInfo, Weights

_connect()

__version__ = VERSION

__all__ = [
    "PREFIX",
    "BadFormatError",
    "Cancellation",
    "CancelledError",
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
    "Output",
    "Package",
    "Record",
    "RunTimeoutError",
    "Runner",
    "Session",
    "Signature",
    "Tensor",
    "UnsupportedError",
    "WeightInfo",
    "Weights",
    "check",
    "copy_to",
    "export",
    "inspect",
    "load",
    "load_package",
    "metrics",
    "prometheus_metrics",
    "scope",
]
