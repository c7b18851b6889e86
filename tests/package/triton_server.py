"""A real Triton Inference Server on 127.0.0.1, from NVIDIA's own packages."""

import contextlib
import importlib
import re
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tests.fixtures import overlay

_SERVER_PIN = "nvidia-pytriton==0.7.0"
_CLIENT_PINS = """
    tritonclient==2.76.0 brotli==1.2.1 certifi==2026.10.19.post1 gevent==26.9.0
    geventhttpclient==2.7.1 greenlet==3.3.2 grpcio==1.86.1 ml_dtypes==0.5.4 protobuf==7.37.1
    python-rapidjson==1.26 urllib3==2.8.1 zope.event==6.2 zope.interface==8.7
""".split()  # noqa: SIM905
_HOST = "127.0.0.1"
_SECONDS_TO_START = 120


def home() -> Path:
    return overlay.install(_SERVER_PIN) / "pytriton/tritonserver"


def client_folder() -> Path:
    return overlay.install(*_CLIENT_PINS)


def client_module(protocol: str) -> Any:
    """`protocol` is "http" or "grpc"."""
    folder = str(client_folder())
    if folder not in sys.path:
        sys.path.append(folder)
    return importlib.import_module(f"tritonclient.{protocol}")


def connect(protocol: str, port: int) -> Any:
    options = {"channel_args": [("grpc.enable_http_proxy", 0)]} if protocol == "grpc" else {}
    return client_module(protocol).InferenceServerClient(f"{_HOST}:{port}", **options)


def _free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(socket.create_server((_HOST, 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in servers]


class Server:
    """It loads a model only when a client asks it to. Use it in a `with` block.

    Attributes:
        repository: The folder of its models.
        ports: By protocol.
    """

    def __init__(
        self, folder: Path, backends: Path, *options: str, env: Mapping[str, str] | None = None
    ) -> None:
        self.repository = folder / "models"
        self.repository.mkdir(exist_ok=True)
        self.ports = dict(zip(("http", "grpc"), _free_ports(2), strict=True))
        self._log = folder / "server.log"
        command = [
            str(home() / "bin/tritonserver"),
            f"--model-repository={self.repository}",
            f"--backend-directory={backends}",
            "--model-control-mode=explicit",
            "--allow-metrics=false",
            "--exit-timeout-secs=2",
            *(f"--{protocol}-address={_HOST}" for protocol in self.ports),
            *(f"--{protocol}-port={port}" for protocol, port in self.ports.items()),
            *options,
        ]
        with self._log.open("w") as log:
            self._process = subprocess.Popen(command, stdout=log, stderr=log, env=env or {})

    def __enter__(self) -> "Server":
        deadline = time.monotonic() + _SECONDS_TO_START
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        while self._process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                direct.open(f"http://{_HOST}:{self.ports['http']}/v2/health/live").close()
                return self
            time.sleep(0.05)
        self._process.kill()
        raise RuntimeError(f"the server did not start:\n{self.log()}")

    def __exit__(self, *exception: object) -> None:
        died = self._process.poll() is not None
        self._process.terminate()
        try:
            self._process.wait(30)
        finally:
            self._process.kill()
        if died:
            raise RuntimeError(f"the server ended by itself:\n{self.log()[-4000:]}")

    def client(self, protocol: str) -> Any:
        return connect(protocol, self.ports[protocol])

    def log(self) -> str:
        return self._log.read_text(errors="replace")

    def resident_bytes(self) -> int:
        """With that of the processes that it has started."""
        tasks = Path(f"/proc/{self._process.pid}/task")
        children = [pid for each in tasks.glob("*/children") for pid in each.read_text().split()]
        texts = (Path(f"/proc/{pid}/status").read_text() for pid in (self._process.pid, *children))
        return sum(int(kb) << 10 for text in texts for kb in re.findall(r"VmRSS:\s*(\d+)", text))
