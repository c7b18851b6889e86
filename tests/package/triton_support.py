"""What the tests of the Triton back end share."""

import shutil
import tempfile
import unittest
from collections.abc import Sequence
from pathlib import Path
from typing import Any, ClassVar, Self

import aoti_runner

from tests.package import triton_server
from tests.package.support import assert_close, fixture, load_case

BACKENDS = aoti_runner.PREFIX / "lib/triton/backends"
PROTOCOLS = ("http", "grpc")
ServerError = triton_server.client_module("utils").InferenceServerException


def tensors(kind: str, *entries: tuple[str, str, list[int]]) -> str:
    """Each entry is a name, a type and the dims."""
    return "".join(
        f'{kind} {{ name: "{name}" data_type: TYPE_{dtype} dims: {dims} }}\n'
        for name, dtype, dims in entries
    )


def parameter(key: str, value: object) -> str:
    return f'parameters {{ key: "{key}" value {{ string_value: "{value}" }} }}\n'


class Client:
    """For one thread."""

    def __init__(self, server: triton_server.Server, protocol: str) -> None:
        self.raw = server.client(protocol)
        self._module = triton_server.client_module(protocol)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.raw.close()

    def inputs(self, arrays: dict[str, Any]) -> list[Any]:
        type_of = triton_server.client_module("utils").np_to_triton_dtype
        return [
            self._module.InferInput(name, x.shape, type_of(x.dtype)).set_data_from_numpy(x)
            for name, x in arrays.items()
        ]

    def infer(
        self,
        model: str,
        arrays: dict[str, Any],
        outputs: Sequence[str] = ("output0",),
        **options: Any,
    ) -> list[Any]:
        wanted = [self._module.InferRequestedOutput(name) for name in outputs]
        result = self.raw.infer(model, self.inputs(arrays), outputs=wanted, **options)
        return [result.as_numpy(name) for name in outputs]


class ServerTest(unittest.TestCase):
    """The tests of a class share a server."""

    options: tuple[str, ...] = ()
    env: ClassVar[dict[str, str]] = {}
    server: ClassVar[triton_server.Server]
    http: ClassVar[Client]
    grpc: ClassVar[Client]

    @classmethod
    def setUpClass(cls) -> None:
        folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        # As for a server that has other back ends too.
        (folder / "backends").mkdir()
        (folder / "backends/aoti").symlink_to(BACKENDS / "aoti")
        server = triton_server.Server(folder, folder / "backends", *cls.options, env=cls.env)
        cls.server = cls.enterClassContext(server)
        cls.http, cls.grpc = (cls.enterClassContext(Client(server, each)) for each in PROTOCOLS)

    def add_version(self, model: str, version: int, package: Path, file: str = "model.pt2") -> None:
        folder = self.server.repository / model / str(version)
        folder.mkdir(parents=True)
        shutil.copy(package, folder / file)

    def serve(
        self,
        package: str | Path,
        config: str = "",
        files: Sequence[Path] = (),
        file: str = "model.pt2",
    ) -> str:
        """Takes a fixture's name or a path. Returns the name that the server knows it by."""
        model = f"model{len(list(self.server.repository.iterdir()))}"
        self.add_version(model, 1, fixture(package) if isinstance(package, str) else package, file)
        (self.server.repository / model / "config.pbtxt").write_text(f'backend: "aoti"\n{config}')
        for each in files:
            shutil.copy(each, self.server.repository / model)
        self.http.raw.load_model(model)
        self.addCleanup(self.http.raw.unload_model, model)
        return model

    def statistics(self, model: str) -> Any:
        return self.http.raw.get_inference_statistics(model)["model_stats"][-1]

    def assert_as_eager(self, model: str, name: str, case: str = "default", **options: Any) -> None:
        """Calls it by the names of its configuration, which must be in the model's order."""
        config = self.http.raw.get_model_config(model)
        inputs, expected = load_case(name, case)
        arrays = {
            entry["name"]: x.reshape(x.shape or 1)
            for entry, x in zip(config["input"], inputs, strict=True)
        }
        names = [entry["name"] for entry in config["output"]]
        for client in (self.grpc,) if options else (self.http, self.grpc):
            outputs = client.infer(model, arrays, names, **options)
            assert_close(outputs, [x.reshape(x.shape or 1) for x in expected])
