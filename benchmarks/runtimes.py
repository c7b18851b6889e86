"""The runtimes that are measured. Each is a program that prints `aoti bench --json`'s keys."""

import hashlib
import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

ROOT = Path(__file__).resolve().parents[1]

Measurement = dict[str, float]


@dataclass(frozen=True)
class Workload:
    package: Path
    inputs: Path
    threads: int
    iterations: int
    needs_chain_op: bool = False


class Runtime(Protocol):
    name: str

    def command(self, workload: Workload) -> list[str | Path]: ...


def measure(runtime: Runtime, workload: Workload) -> Measurement:
    """Runs the workload in a process of its own."""
    result = subprocess.run(runtime.command(workload), check=True, stdout=subprocess.PIPE)
    return json.loads(result.stdout)


class Aoti:
    """Our command line tool, as installed."""

    name = "aoti"

    def __init__(self) -> None:
        targets = ["//:install_tree", "//benchmarks/proxy:libchain_op.so"]
        subprocess.run([ROOT / "dev", "bazel", "build", "--show_result=0", *targets], check=True)
        self.program = ROOT / "bazel-bin/install_tree/bin/aoti"

    def command(self, workload: Workload) -> list[str | Path]:
        options = [f"--threads={workload.threads}", f"--iterations={workload.iterations}", "--json"]
        if workload.needs_chain_op:
            options.append(f"--ops={ROOT}/bazel-bin/benchmarks/proxy/libchain_op.so")
        return [self.program, "bench", workload.package, "-i", workload.inputs, *options]


class Libtorch:
    """The C++ AOTIModelPackageLoader of the PyTorch in this Python's conda environment."""

    name = "libtorch"

    def __init__(self, cache: Path) -> None:
        source = Path(__file__).with_name("libtorch_peer.cc")
        prefix = Path(sys.prefix)
        build = [os.environ.get("CXX", "c++"), "-std=c++20", "-O2", str(source)]
        build += [f"-I{prefix}/include", f"-L{prefix}/lib", f"-Wl,-rpath,{prefix}/lib"]
        build += ["-ltorch_cpu", "-lc10"]
        digest = hashlib.sha256(source.read_bytes() + repr(build).encode()).hexdigest()
        self._program = cache / f"libtorch_peer-{digest[:12]}"
        if not self._program.exists():
            print("bench: compiling the libtorch peer (first use only)", file=sys.stderr)
            cache.mkdir(parents=True, exist_ok=True)
            partial = self._program.with_suffix(f".{os.getpid()}")
            subprocess.run([*build, "-o", partial], check=True)
            partial.replace(self._program)

    def command(self, workload: Workload) -> list[str | Path]:
        counts = [str(workload.threads), str(workload.iterations)]
        tensors = _describe_inputs(workload.inputs)
        return [self._program, workload.package, *counts, workload.inputs, *tensors]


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
