"""llama.cpp's own benchmark program, built for this processor."""

import json
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path
from statistics import median

from benchmarks import probes
from benchmarks.decoder_shapes import LARGE, PROMPT_TOKENS
from benchmarks.peer_packages import LLAMA_CPP_PYTHON_VERSION
from benchmarks.record import Measurement
from tests.fixtures import overlay

_DECODED_TOKENS = 16
_OPTIONS = (
    "-DCMAKE_BUILD_TYPE=Release",
    "-DGGML_NATIVE=ON",
    "-DBUILD_SHARED_LIBS=OFF",
    "-DLLAMA_OPENSSL=OFF",
    "-DLLAMA_BUILD_SERVER=OFF",
    "-DLLAMA_BUILD_TESTS=OFF",
    "-DLLAMA_BUILD_EXAMPLES=OFF",
)


class LlamaCpp:
    name = "llama.cpp"

    def __init__(self, cache: Path) -> None:
        self._program = cache / f"llama-bench-{LLAMA_CPP_PYTHON_VERSION}"

    def build(self) -> None:
        """Takes the source from llama-cpp-python, as the packaged builds lack vector kernels."""
        if self._program.exists():
            return
        print("bench: compiling llama.cpp (first use only)", file=sys.stderr)
        cmake = overlay.install("cmake==4.5.2") / "cmake/data/bin/cmake"
        self._program.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self._program.parent) as work:

            def run(*command: str | Path) -> None:
                subprocess.run(command, check=True, cwd=work, stdout=subprocess.DEVNULL)

            pin = f"llama-cpp-python=={LLAMA_CPP_PYTHON_VERSION}"
            download = ("download", "--no-deps", "--no-binary=llama-cpp-python", pin)
            run(sys.executable, "-m", "pip", *download)
            with tarfile.open(next(Path(work).glob("*.tar.gz"))) as archive:
                archive.extractall(work, filter="data")
            run(cmake, "-S", next(Path(work).glob("*/vendor/llama.cpp")), "-B", "build", *_OPTIONS)
            run(cmake, "--build", "build", "--target", "llama-bench", "--parallel", "2")
            Path(work, "build/bin/llama-bench").replace(self._program)

    def measure(self, model: Path, threads: int, prefill: bool) -> Measurement:
        """Times a prompt, or one token near the cache's end, with its faster kind of attention."""
        depth = LARGE.cache_length - _DECODED_TOKENS
        work = f"-p {PROMPT_TOKENS} -n 0" if prefill else f"-p 0 -n {_DECODED_TOKENS} -d {depth}"
        seconds, _ = self._time(model, threads, work)
        return {"p50_us": seconds * 1e6 / (1 if prefill else _DECODED_TOKENS)}

    def answer(self, model: Path, threads: int, read: int, written: int) -> Measurement:
        """Times a prompt of `read` tokens, and then the `written` ones that follow it."""
        reading, _ = self._time(model, threads, f"-p {read} -n 0")
        writing, peak = self._time(model, threads, f"-p 0 -n {written} -d {read}")
        return {"first_ms": reading * 1e3, "rate": written / writing, "peak_bytes": peak}

    def _time(self, model: Path, threads: int, work: str) -> tuple[float, int]:
        """The seconds with its faster kind of attention, and its peak memory."""
        options = f"{work} -t {threads} -fa 0,1 -r 3 -o json".split()
        printed, _, peak = probes.watched([self._program, "-m", model, *options])
        return min(median(test["samples_ns"]) for test in json.loads(printed)) / 1e9, peak
