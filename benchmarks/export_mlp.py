"""Writes the tiny MLP with aoti_runner.export, and its case "default".

Usage: python -m benchmarks.export_mlp PREFIX FOLDER, where PREFIX is an installed tree.
"""

import importlib
import shutil
import sys
import tempfile
from pathlib import Path

import torch

from benchmarks.runtimes import ROOT
from tests.fixtures.harness.model import PACKAGE_NAME, Call, Model
from tests.fixtures.models.layers import perceptron


def main() -> None:
    prefix, folder = map(Path, sys.argv[1:])
    torch.manual_seed(0)
    model = Model(perceptron(10, 16, 1), Call(torch.randn(8, 10)))
    folder.mkdir(parents=True, exist_ok=True)
    with torch.no_grad():
        model.write_cases(folder)
    with tempfile.TemporaryDirectory() as site:
        module = shutil.copytree(ROOT / "python/aoti_runner", Path(site, "aoti_runner"))
        (module / "prefix").symlink_to(prefix.resolve())
        sys.path.append(site)
        export = importlib.import_module("aoti_runner").export
        export(model.module, model.example.args, folder / PACKAGE_NAME, freezing=True)


if __name__ == "__main__":
    main()
