"""Compiles five models, compares them with eager PyTorch, and times them beside libtorch.

It fails on a wrong answer or an error. A speed target that is missed is only reported.
"""

import argparse
import concurrent.futures
import dataclasses
import functools
import importlib
import json
import multiprocessing
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from . import build, models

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


def summarize(name: str, figures: dict[str, float]) -> str:
    def ratio(kind: str, target: float) -> str:
        value = figures[f"libtorch_{kind}"] / figures[f"aoti_{kind}"]
        return f"{value:.2f}x{'' if value >= target else f' (MISSED {target:g}x)'}"

    graph = f", as a graph {figures['graph_us']:.0f} us" if "graph_us" in figures else ""
    return (
        f"{name}: run {figures['aoti_us']:.0f} us against {figures['libtorch_us']:.0f}, "
        f"{ratio('us', SPEED_TARGET)}{graph}; start {figures['aoti_start_s']:.2f} s against "
        f"{figures['libtorch_start_s']:.2f}, {ratio('start_s', START_TARGET)}"
    )


def share_nvidia_libraries() -> None:
    """Gives our programs the cuBLAS and cuDNN that PyTorch has, so that both sides use the same."""
    loaded = re.findall(
        r"(/\S+)/lib(?:cudart|cublas|cudnn)\.so", Path("/proc/self/maps").read_text()
    )
    folders = [*dict.fromkeys(loaded), *os.environ.get("LD_LIBRARY_PATH", "").split(":")]
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))


def run_unit_tests() -> None:
    printed = run([PREFIX / "lib/gpu_test"]).decode()
    if "needs a GPU" in printed:
        raise RuntimeError(printed[-2000:])


class Check:
    """Goes on after a failure, so that one visit to a GPU shows them all."""

    def __init__(self) -> None:
        self.passed = 0
        self.failed = 0
        self.figures: dict[str, dict[str, float]] = {}

    def attempt(self, what: str, action: Callable[[], object]) -> bool:
        try:
            action()
        except Exception as error:
            self.failed += 1
            print(f"FAILED {what}: {error}", flush=True)
            return False
        self.passed += 1
        print(f"ok {what}", flush=True)
        return True

    def examine(self, name: str, subject: Subject, iterations: int) -> None:
        is_right = self.attempt(f"{name}: the command", subject.check_command)
        is_right &= self.attempt(f"{name}: libtorch", subject.check_libtorch)
        if subject.device == "cuda":
            for option in ("--cuda-graph", "--cuda-shared-workspace"):
                self.attempt(f"{name}: {option}", functools.partial(subject.check_command, option))
        if subject.device == "cuda" and subject.ops:
            plugin = dataclasses.replace(subject, ops=PREFIX / "lib/aoti/libsoftcap.so")
            self.attempt(f"{name}: as a plugin", plugin.check_command)
        if is_right:
            self.attempt(
                f"{name}: timing", lambda: self.figures.update({name: measure(subject, iterations)})
            )


def compile_all(check: Check, options: argparse.Namespace, work: Path) -> dict[str, Subject]:
    ops = work / "libsoftcap_stable.so"
    build.op_library(options.device, ops)
    # Each model gets a process: an op library loads once, and CUDA does not survive a fork.
    with concurrent.futures.ProcessPoolExecutor(
        len(os.sched_getaffinity(0)), multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        jobs = {
            name: pool.submit(build.model, name, options.device, options.small, ops, work / name)
            for name in models.MODELS
        }
        check.attempt("libtorch's peer: compiling", lambda: build.peer(work / "peer"))
        return {
            name: Subject(
                work / name, options.device, ops if name == "custom_op" else None, *job.result()
            )
            for name, job in jobs.items()
            if check.attempt(f"{name}: compiling", job.result)
        }


def main() -> int:
    parser = argparse.ArgumentParser(prog="run", description=__doc__)
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda", help="cpu rehearses")
    parser.add_argument("--small", action="store_true", help="small models, and few timed runs")
    parser.add_argument("--json", type=Path, metavar="FILE", help="also write the figures here")
    options = parser.parse_args()
    started = time.monotonic()
    check = Check()
    machine = "the CPU"
    if options.device == "cuda":
        if not torch.cuda.is_available():
            print(
                "PyTorch finds no GPU, so nothing was checked. --device=cpu rehearses the script."
            )
            return 2
        machine = torch.cuda.get_device_name()
        share_nvidia_libraries()
        check.attempt("the operators' tests", run_unit_tests)

    with tempfile.TemporaryDirectory() as scratch:
        subjects = compile_all(check, options, Path(scratch))
        for name, subject in subjects.items():
            check.examine(name, subject, 20 if options.small or options.device == "cpu" else 300)
        # Last, as a kernel that failed here would take this process's context with it.
        for name, subject in subjects.items():
            check.attempt(f"{name}: the Python module", subject.check_module)

    elapsed = time.monotonic() - started
    print(f"\nOn {machine}, with PyTorch {torch.__version__} and without TF32, in {elapsed:.0f} s:")
    for name, figures in check.figures.items():
        print(summarize(name, figures))
    if options.json:
        options.json.write_text(json.dumps({"machine": machine, **check.figures}, indent=2))
    print(f"{check.passed} passed, {check.failed} failed")
    return 1 if check.failed else 0


if __name__ == "__main__":
    sys.exit(main())
