"""The runtimes that are measured. Each is a program, started anew for every measurement."""

import dataclasses
import hashlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Protocol

from benchmarks import answers

ROOT = Path(__file__).resolve().parents[1]

Command = list[str | Path]


@dataclass(frozen=True)
class Workload:
    """One case of a fixture.

    Attributes:
        model: The file to load.
        case: The fixture's folder and the case's name, as in "bert/default".
        callers: More than one is for aoti alone.
        ops: Our plugin of the model's custom ops. libtorch's peer has its own built in.
        precision: What aoti converts the weights to as it loads, if anything.
        tolerance: How far an output may be from eager PyTorch's, as a share of its largest value.
    """

    model: Path
    case: Path
    threads: int
    iterations: int
    callers: int = 1
    ops: Path | None = None
    precision: str = ""
    tolerance: float = answers.TOLERANCE

    @property
    def inputs(self) -> Path:
        return self.case.with_suffix(".inputs.safetensors")

    @property
    def outputs(self) -> Path:
        return self.case.with_suffix(".outputs.safetensors")


class Runtime(Protocol):
    name: str

    def bench(self, workload: Workload) -> Command:
        """Times the workload's runs, and prints keys of `aoti bench --json`."""

    def run_once(self, workload: Workload) -> Command:
        """Prints nothing until it has the outputs of one run."""

    def verify(self, workload: Workload) -> None:
        """Raises unless the outputs are eager PyTorch's."""


class Aoti:
    """Our command line tool, as installed."""

    name = "aoti"

    def __init__(self, prefix: Path) -> None:
        self.program = prefix / "bin/aoti"

    def bench(self, workload: Workload) -> Command:
        counts = [f"--iterations={workload.iterations}", f"--callers={workload.callers}"]
        return [*self._command("bench", workload), *counts, "--json"]

    def run_once(self, workload: Workload) -> Command:
        return self._command("run", workload)

    def verify(self, workload: Workload) -> None:
        # A later run is checked, as it takes the packed weights and plans that the timed runs do.
        options = ["--repeat=3", f"--expect={workload.outputs}", f"--rtol={workload.tolerance}"]
        subprocess.run([*self.run_once(workload), *options], check=True, stdout=subprocess.DEVNULL)

    def _command(self, verb: str, workload: Workload) -> Command:
        options = [f"--input={workload.inputs}", f"--threads={workload.threads}"]
        if workload.ops:
            options.append(f"--ops={workload.ops}")
        if workload.precision:
            options.append(f"--precision={workload.precision}")
        return [self.program, verb, workload.model, *options]


class Peer:
    """A program that, given 0 iterations, runs once and prints the outputs' bytes."""

    name: str

    def bench(self, workload: Workload) -> Command:
        raise NotImplementedError

    def run_once(self, workload: Workload) -> Command:
        return self.bench(dataclasses.replace(workload, iterations=0))

    def verify(self, workload: Workload) -> None:
        result = subprocess.run(self.run_once(workload), check=True, stdout=subprocess.PIPE)
        answers.compare(self.name, result.stdout, workload.outputs, workload.tolerance)


class Libtorch(Peer):
    """The C++ AOTIModelPackageLoader of this Python's PyTorch."""

    name = "libtorch"

    def __init__(self, cache: Path) -> None:
        source = Path(__file__).with_name("libtorch_peer.cc")
        prefix = Path(str(metadata.distribution("torch").locate_file("torch")))
        self._compile = [os.environ.get("CXX", "c++"), "-std=c++20", "-O2", str(source)]
        self._compile += [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
        self._compile += ["-ltorch_cpu", "-lc10", "-ldl"]
        digest = hashlib.sha256(source.read_bytes() + repr(self._compile).encode()).hexdigest()
        self._program = cache / f"libtorch_peer-{digest[:12]}"

    def build(self) -> None:
        if not self._program.exists():
            print("bench: compiling the libtorch peer (first use only)", file=sys.stderr)
            self._program.parent.mkdir(parents=True, exist_ok=True)
            partial = self._program.with_suffix(f".{os.getpid()}")
            subprocess.run([*self._compile, "-o", partial], check=True)
            partial.replace(self._program)

    def bench(self, workload: Workload) -> Command:
        return [self._program, *_peer_arguments(workload), *_describe_inputs(workload.inputs)]


class OnnxPeer(Peer):
    """A Python package that reads ONNX. Its wrapper adds microseconds to runs of milliseconds."""

    def __init__(self, name: str) -> None:
        self.name = name

    def bench(self, workload: Workload) -> Command:
        return [sys.executable, "-m", "benchmarks.onnx_peer", self.name, *_peer_arguments(workload)]


def _peer_arguments(workload: Workload) -> Command:
    return [workload.model, str(workload.threads), str(workload.iterations), workload.inputs]


def _describe_inputs(path: Path) -> list[str]:
    """Returns "DTYPE OFFSET SIZE..." for each input in a safetensors file."""
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        start = file.tell()
    entries = [header[f"input{index}"] for index in range(len(header))]
    return [
        " ".join(map(str, [entry["dtype"], start + entry["data_offsets"][0], *entry["shape"]]))
        for entry in entries
    ]
