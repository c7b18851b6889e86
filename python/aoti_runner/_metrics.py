"""The counters of the process and of its models."""

import ctypes
import json
from typing import Any

from . import _abi
from ._errors import check
from ._handles import text_from
from ._native import Handle


def metrics() -> dict[str, Any]:
    """Returns "process", and "models" by label. Each is as `Model.metrics` returns it."""
    return json.loads(text_from(_abi.counters_json))


def prometheus_metrics() -> str:
    """The same in Prometheus's text format."""
    return text_from(_abi.counters_prometheus)


def model_metrics(model: Handle) -> dict[str, Any]:
    counters, load, run = _abi.AotiCounters(), _abi.AotiTiming(), _abi.AotiTiming()
    check(_abi.counters_read(model, *map(ctypes.byref, (counters, load, run))))
    result: dict[str, Any] = {name: getattr(counters, name) for name in _abi.COUNTERS}
    for key, timing in (("load_seconds", load), ("run_seconds", run)):
        result[key] = {phase: getattr(timing, f"{phase}_ns") / 1e9 for phase in _abi.PHASES}
    return result
