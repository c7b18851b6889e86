"""Runs one compiled model in each way that users do, and times it beside libtorch."""

import dataclasses
import importlib
import json
import statistics
import subprocess
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

BUNDLE = Path(__file__).resolve().parents[1]
PREFIX = BUNDLE / "aoti_runner/prefix"
ROUNDS = 3
SPEED_TARGET, START_TARGET = 1.0, 5.0

Command = list[str | Path]


def run(command: Command) -> bytes:
    result = subprocess.run(command, capture_output=True, timeout=240)
    if result.returncode != 0:
        printed = (result.stdout[-3000:] + result.stderr[-3000:]).decode(errors="replace")
        raise RuntimeError(
            f"status {result.returncode} from {' '.join(map(str, command))}:\n{printed}"
        )
    return result.stdout


@dataclasses.dataclass(frozen=True)
class Subject:
    """A compiled model, and the commands that run it."""

    folder: Path
    device: str
    ops: Path | None
    tolerance: float
    peer_inputs: list[str]

    def aoti(self, verb: str, *options: str) -> Command:
        inputs = f"--input={self.folder}/inputs.npz"
        return [PREFIX / "bin/aoti", verb, *self._model(), inputs, *options]

    def libtorch(self, iterations: int) -> Command:
        counts = [str(torch.get_num_threads()), str(iterations)]
        inputs = [f"{self.folder}/inputs.bin", *self.peer_inputs]
        return [self.folder.parent / "peer", *self._model(), *counts, *inputs]

    def _model(self) -> list[str]:
        ops = [f"--ops={self.ops}"] if self.ops else []
        return [f"--device={self.device}", *ops, f"{self.folder}/model.pt2"]

    def check_command(self, *options: str) -> None:
        expect = [f"--expect={self.folder}/expected.npz", f"--rtol={self.tolerance}"]
        run(self.aoti("run", "--repeat=3", *expect, *options))

    def check_values(self, actual: np.ndarray) -> None:
        expected = np.load(self.folder / "expected.npz")["output0"]
        error = np.abs(actual.reshape(expected.shape) - expected).max() / np.abs(expected).max()
        if not error <= self.tolerance:
            raise RuntimeError(f"the relative error is {error:.2g}")

    def check_libtorch(self) -> None:
        self.check_values(np.frombuffer(run(self.libtorch(0)), np.float32))

    def check_module(self) -> None:
        """With PyTorch's tensors, in its process, and on a GPU on a stream of its own."""
        aoti_runner = importlib.import_module("aoti_runner")
        inputs = np.load(self.folder / "inputs.npz").values()
        with (
            aoti_runner.load(
                self.folder / "model.pt2", ops=[self.ops] if self.ops else None
            ) as model,
            torch.cuda.stream(torch.cuda.Stream() if self.device == "cuda" else None),
        ):
            output = model(*(torch.from_numpy(x).to(self.device) for x in inputs))
            self.check_values(output.cpu().numpy())


def seconds_of(command: Command) -> float:
    start = time.perf_counter()
    run(command)
    return time.perf_counter() - start


def measure(subject: Subject, iterations: int) -> dict[str, float]:
    """Medians of rounds in which the runtimes take turns. A start is a new process's first run."""
    bench = subject.aoti("bench", "--json", f"--iterations={iterations}")
    timers: dict[str, Callable[[], float]] = {
        "aoti_us": lambda: json.loads(run(bench))["p50_us"],
        "libtorch_us": lambda: json.loads(run(subject.libtorch(iterations)))["p50_us"],
        "aoti_start_s": lambda: seconds_of(subject.aoti("run")),
        "libtorch_start_s": lambda: seconds_of(subject.libtorch(0)),
    }
    if subject.device == "cuda":
        timers["graph_us"] = lambda: json.loads(run([*bench, "--cuda-graph"]))["p50_us"]
    rounds = [{name: timer() for name, timer in timers.items()} for _ in range(ROUNDS)]
    return {name: statistics.median(each[name] for each in rounds) for name in timers}


def summarize(figures: dict[str, float]) -> str:
    def ratio(kind: str, target: float) -> str:
        value = figures[f"libtorch_{kind}"] / figures[f"aoti_{kind}"]
        return f"{value:.2f}x{'' if value >= target else f' (MISSED {target:g}x)'}"

    graph = f", as a graph {figures['graph_us']:.0f} us" if "graph_us" in figures else ""
    return (
        f"run {figures['aoti_us']:.0f} us against {figures['libtorch_us']:.0f}, "
        f"{ratio('us', SPEED_TARGET)}{graph}; start {figures['aoti_start_s']:.2f} s against "
        f"{figures['libtorch_start_s']:.2f}, {ratio('start_s', START_TARGET)}"
    )
