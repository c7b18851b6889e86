"""Compiles some fixtures with the PyTorch that runs this, and gives them to the runtime."""

import json
import re
import subprocess
import tempfile
import zipfile
from pathlib import Path

from tests.fixtures.harness import build, catalog
from tests.fixtures.harness.store import Store

_ROOT = Path(__file__).resolve().parents[2]
_MATRIX_PLUGIN = _ROOT / "bazel-bin/tests/custom_ops/libmatrix_plugin.so"

# Each form of generated code that the runtime reads, with the op libraries that it needs. One that
# is marked as needing a later PyTorch is left out.
_PROBES: dict[str, list[Path | str]] = {
    "mlp": [],
    "stateful_encoder": [],
    "appended_and_folded": [],
    "frozen_layers": [],
    "autotuned_linear": [],
    "operators": [],
    "signature": [],
    "big_sum": [],
    "weights_blob": [],
    "option_arrayref": [],
    "option_constants_in_cpp": [],
    "op_arguments": [_MATRIX_PLUGIN],
    "op_results": [_MATRIX_PLUGIN],
    "op_typed_scalars": [_MATRIX_PLUGIN],
    "stable_library": ["libstable.so"],
    "newest_library": ["libdirect.so", "libdispatched.so", "libnewest.so"],
}


class Probe:
    """A fixture that this PyTorch has compiled."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._package = folder / "model.pt2"

    def c_imports(self) -> set[str]:
        """What its library calls of the system's C libraries. The runtime replaces some."""
        with zipfile.ZipFile(self._package) as package, tempfile.TemporaryDirectory() as scratch:
            (member,) = (name for name in package.namelist() if name.endswith(".so"))
            command = "nm", "--dynamic", "--undefined-only", package.extract(member, scratch)
            listing = subprocess.check_output(command, text=True)
        return set(re.findall(r"(\w+)@+(?:GLIBC|G?OMP)_", listing))

    def failure(self, aoti: Path) -> str:
        """Why the runtime does not understand or rightly run it; empty if it does."""

        def ask(command: str, *arguments: Path | str) -> subprocess.CompletedProcess[str]:
            ops = [f"--ops={self._folder / library}" for library in _PROBES[self._folder.name]]
            line = [aoti, command, self._package, *ops, *arguments]
            return subprocess.run(line, capture_output=True, text=True, check=False)

        files = [self._folder / f"default.{side}.safetensors" for side in ("inputs", "outputs")]
        run = ask("run", "-i", files[0], "--expect", files[1])
        if run.returncode != 0:
            return run.stderr.strip() or f"aoti ended with status {run.returncode}"
        check = ask("check")
        if check.returncode != 0 or "lacks" in check.stdout:
            return check.stdout.strip()
        signature = json.loads(ask("inspect", "--json").stdout)["signature"]
        return str(signature["incomplete_reason"] or "")


def compile_all(out: Path) -> dict[str, Probe | None]:
    """Leaves the fixtures in `out`. One that this PyTorch fails to compile is None."""
    entries = catalog.scan(_ROOT).entries
    names = [name for name in _PROBES if entries[name].suits(build.torch_version())]
    failed = build.build([entries[name] for name in names], Store(out), 2)
    return {name: None if name in failed else Probe(out / name) for name in names}
