"""What the tests of the packages share."""

import os
import shutil
import subprocess
import tempfile
import unittest
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import load_file

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = ROOT / "examples"
MATRIX_PLUGIN = ROOT / "bazel-bin/tests/custom_ops/libmatrix_plugin.so"

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"
#: No conda, and no variable of ours.
BARE = {"PATH": SYSTEM_PATH}

slow = unittest.skipUnless(os.environ.get("AOTI_TEST_ALL"), "needs --all")


def needs(*programs: str) -> Any:
    missing = [name for name in programs if not shutil.which(name, path=SYSTEM_PATH)]
    return unittest.skipIf(missing, f"needs the system's {', '.join(missing)}")


def distributed(pattern: str) -> Path:
    (file,) = Path(os.environ["AOTI_DIST"]).glob(pattern)
    return file


def with_module(**variables: str) -> dict[str, str]:
    """This environment, in which a new Python finds the wheel's module."""
    return {**os.environ, "PYTHONPATH": f"{os.environ['AOTI_SITE']}:{ROOT}", **variables}


def as_user() -> dict[str, str]:
    """This environment with its network settings and its cache, but without PyTorch's tools."""
    ours = ("CC", "CXX", "CONDA_PREFIX", "PYTHONPATH", "AOTI_PREFIX")
    kept = {name: value for name, value in os.environ.items() if name not in ours}
    folders = os.environ["PATH"].split(":")
    return kept | {
        "PATH": ":".join(f for f in folders if not f.startswith(os.environ["CONDA_PREFIX"]))
    }


def run(*command: str | Path, env: Mapping[str, str] = BARE, cwd: Path | None = None) -> str:
    """Returns its standard output. If it fails, so does the test, with all that it printed."""
    result = subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True)
    if result.returncode != 0:
        printed = (result.stdout + result.stderr)[-6000:]
        raise AssertionError(f"status {result.returncode} from {command}:\n{printed}")
    return result.stdout


def fixture(name: str, file: str = "model.pt2", version: str = "2.16.0") -> Path:
    return Path(os.environ["AOTI_FIXTURES"], version, name, file)


def case_files(name: str, case: str = "default") -> list[Path]:
    return [fixture(name, f"{case}.{side}.safetensors") for side in ("inputs", "outputs")]


def load_case(name: str, case: str = "default") -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The inputs, and eager PyTorch's outputs."""
    inputs, outputs = map(load_file, case_files(name, case))
    return (
        [inputs[f"input{i}"].copy() for i in range(len(inputs))],
        [outputs[f"output{i}"] for i in range(len(outputs))],
    )


def assert_close(actual: Any, expected: Any) -> None:
    for got, wanted in zip(actual, expected, strict=True):
        assert (got.dtype, got.shape) == (wanted.dtype, wanted.shape)
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5)


class FolderTest(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
