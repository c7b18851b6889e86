"""Writes the tiny MLP with aoti_runner.export, and its case "default".

Usage: python -m benchmarks.export_mlp FOLDER
"""

import sys
from pathlib import Path

import aoti_runner
import torch

from tests.fixtures.harness.model import PACKAGE_NAME, Call, Model
from tests.fixtures.models.layers import perceptron


def main() -> None:
    folder = Path(sys.argv[1])
    torch.manual_seed(0)
    model = Model(perceptron(10, 16, 1), Call(torch.randn(8, 10)))
    folder.mkdir(parents=True, exist_ok=True)
    with torch.no_grad():
        model.write_cases(folder)
    aoti_runner.export(model.module, model.example.args, folder / PACKAGE_NAME, freezing=True)


if __name__ == "__main__":
    main()
