"""Triton with our back end, beside its Python back end with libtorch's loader."""

import functools
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

from benchmarks import http_load
from benchmarks.answers import WrongAnswerError
from benchmarks.plan import Plan
from benchmarks.record import Measurement, Record
from benchmarks.report import Report, megabytes, middle, number, ratio
from benchmarks.runtimes import ROOT
from tests.package import triton_server

_KIND = "triton"
_MODEL, _OUTPUT = "model", "OUTPUT__0"
_BACKENDS = {"aoti": "aoti", "Python with libtorch": "python"}
_WARM_UP_SECONDS, _SECONDS = 1, 3


@dataclass(frozen=True)
class _Traffic:
    model: str
    clients: int
    max_batch: int = 0  # With one, each request is one row.


_TRAFFIC = {
    "Tiny MLP, 1 client": _Traffic("mlp", 1),
    "Tiny MLP, 16 clients, dynamic batching": _Traffic("mlp", 16, max_batch=16),
    "BERT, 16 clients": _Traffic("bert", 16),
    "ResNet-18, 16 clients": _Traffic("resnet18", 16),
}


def _config(backend: str, traffic: _Traffic, tensors: dict[str, Any]) -> str:
    type_of = triton_server.client_module("utils").np_to_triton_dtype
    lines = [f'backend: "{backend}" instance_group {{ kind: KIND_CPU }}']
    if traffic.max_batch:
        lines.append(f"max_batch_size: {traffic.max_batch} dynamic_batching {{}}")
    for name, x in tensors.items():
        kind, dims = "output" if name == _OUTPUT else "input", x.shape[bool(traffic.max_batch) :]
        lines.append(
            f'{kind} {{ name: "{name}" data_type: TYPE_{type_of(x.dtype)} dims: {list(dims)} }}'
        )
    return "\n".join(lines)


def _start(plan: Plan, folder: Path, backend: str) -> triton_server.Server:
    env = {"OMP_NUM_THREADS": str(plan.threads)}
    if backend == "aoti":
        return triton_server.Server(folder, plan.prefix.resolve() / "lib/triton/backends", env=env)
    shutil.copy(ROOT / "benchmarks/triton_peer.py", folder / "models" / _MODEL / "1/model.py")
    backends = shutil.copytree(triton_server.home() / "backends", folder / "backends")
    stubs = triton_server.home() / "python_backend_stubs" / "{}.{}".format(*sys.version_info)
    shutil.copy(stubs / "triton_python_backend_stub", backends / "python")
    libraries = f"{sys.prefix}/lib:{triton_server.home().parents[1]}/nvidia_pytriton.libs"
    env = plan.python_environment() | env | {"PYTHONHOME": sys.prefix, "LD_LIBRARY_PATH": libraries}
    # The stub comes with an older libpython than this Python's modules need.
    env["LD_PRELOAD"] = "libpython{}.{}.so.1.0".format(*sys.version_info)
    return triton_server.Server(folder, backends, env=env)


def _checked_request(server: triton_server.Server, inputs: dict[str, Any], expected: Any) -> bytes:
    """Loads the model, and returns a request to which it gives eager's answer."""
    http = triton_server.client_module("http")
    type_of = triton_server.client_module("utils").np_to_triton_dtype
    given = [
        http.InferInput(n, x.shape, type_of(x.dtype)).set_data_from_numpy(x)
        for n, x in inputs.items()
    ]
    with server.client("http") as client:
        client.load_model(_MODEL)
        answer = client.infer(_MODEL, given).as_numpy(_OUTPUT)
        body, json_size = client.generate_request_body(given)
    if not np.abs(answer - expected).max() <= 2e-4 * np.abs(expected).max():
        raise WrongAnswerError("Triton's answer is not eager PyTorch's")
    head = (
        f"POST /v2/models/{_MODEL}/infer HTTP/1.1\r\nHost: localhost\r\n"
        f"Content-Length: {len(body)}\r\nInference-Header-Content-Length: {json_size}\r\n\r\n"
    )
    return head.encode() + body


def _measure(plan: Plan, case: Path, traffic: _Traffic, backend: str) -> Measurement:
    rows = slice(1 if traffic.max_batch else None)
    given = load_file(case / "default.inputs.safetensors")
    inputs = {f"INPUT__{i}": given[f"input{i}"][rows] for i in range(len(given))}
    expected = load_file(case / "default.outputs.safetensors")["output0"][rows]
    with tempfile.TemporaryDirectory() as scratch:
        version = Path(scratch, "models", _MODEL, "1")
        version.mkdir(parents=True)
        shutil.copy(case / "model.pt2", version)
        config = _config(backend, traffic, inputs | {_OUTPUT: expected})
        version.with_name("config.pbtxt").write_text(config)
        with _start(plan, Path(scratch), backend) as server:
            request = _checked_request(server, inputs, expected)
            drive = functools.partial(
                http_load.latencies, server.ports["http"], request, traffic.clients
            )
            drive(_WARM_UP_SECONDS)
            times, seconds = drive(_SECONDS)
            p99 = float(np.percentile(times, 99)) * 1e3
            return {"rate": len(times) / seconds, "p99_ms": p99, "bytes": server.resident_bytes()}


def add_trials(plan: Plan, models: list[str]) -> None:
    for title, traffic in _TRAFFIC.items():
        if traffic.model not in models:
            continue
        case = plan.folder(traffic.model)
        for name, backend in _BACKENDS.items():
            plan.add_probe(
                _KIND, title, name, functools.partial(_measure, plan, case, traffic, backend)
            )


def write(record: Record, report: Report) -> None:
    rows = []
    for title, trial in record.results.get(_KIND, {}).items():
        for name, rounds in trial.items():
            figures = [number(middle(rounds, key)) for key in ("rate", "p99_ms")]
            faster = "" if name == "aoti" else str(ratio(trial["aoti"], rounds, "rate"))
            rows.append([title, name, *figures, megabytes(middle(rounds, "bytes")), faster])
    header = ["Traffic", "Back end", "Requests a second", "p99 (ms)", "Memory (MB)", "Our speed-up"]
    report.add_table("Behind Triton", header, rows)
