"""Collects the trials that the sections ask for, prepares them, and runs them in turn."""

import functools
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from benchmarks import module_site, probes
from benchmarks.llama_cpp import LlamaCpp
from benchmarks.record import Measurement, Trial
from benchmarks.runtimes import ROOT, Aoti, Libtorch, OnnxPeer, Runtime, Workload
from tests.fixtures.harness import catalog

_OWN_MODELS = "benchmarks.models"
_INSTALL_TREE = "//:install_tree"
_FACTS = "facts"
_EXPORTED = "mlp_exported"  # No fixture, as it takes the runtime to export it.

Probe = Callable[[], Measurement]


def _output_of(target: str) -> Path:
    return ROOT.joinpath("bazel-bin", *target.removeprefix("//").split(":"))


def _build(*arguments: str) -> None:
    subprocess.run([ROOT / "dev", "bazel", "build", "--show_result=0", *arguments], check=True)


class Plan:
    """Notes each fixture and Bazel target whose path is asked for, and builds only those."""

    def __init__(self, test_fixtures: Path, cache: Path, prefix: Path | None, threads: int) -> None:
        self.threads = threads
        self._stores = {catalog.TEST_MODELS: test_fixtures, _OWN_MODELS: cache / "fixtures"}
        self._own_fixtures = catalog.scan(ROOT, _OWN_MODELS).entries
        self._fixtures: dict[str, set[str]] = {package: set() for package in self._stores}
        self._targets: set[str] = set()
        self._cache = cache
        self._variants: dict[Path, tuple[str, str]] = {}
        self._trials: dict[tuple[str, str], dict[str, Probe]] = {}
        self._verifications: dict[tuple[str, Path, Path, int, str], Callable[[], None]] = {}
        self._preparations: dict[str, Callable[[], object]] = {}
        self.prefix = prefix or self.built(_INSTALL_TREE)
        self.aoti = Aoti(self.prefix)
        self.libtorch = Libtorch(cache)
        self.onnx_peers = (OnnxPeer("ONNX Runtime"), OnnxPeer("OpenVINO"))
        self.llama_cpp = LlamaCpp(cache)

    def built(self, target: str) -> Path:
        self._targets.add(target)
        return _output_of(target)

    def variant(self, target: str, name: str, option: str) -> Path:
        """A copy of the file that `target` gives when Bazel has `option` too."""
        path = self._cache / name / _output_of(target).name
        self._variants[path] = target, option
        return path

    def own_folder(self, name: str) -> Path:
        """A place in the cache, for what is no fixture."""
        return self._cache / name

    def prepare(self, name: str, step: Callable[[], object]) -> None:
        """Has `step` called once, after all else is built."""
        self._preparations[name] = step

    def python_environment(self) -> dict[str, str]:
        """In which a new Python imports aoti_runner, over the runtime that is measured."""
        return {**os.environ, "PYTHONPATH": f"{self.own_folder('site')}:{ROOT}"}

    def run_python(self, *arguments: str | Path) -> None:
        command = [sys.executable, *arguments]
        subprocess.run(command, check=True, stdout=sys.stderr, env=self.python_environment())

    def folder(self, fixture: str) -> Path:
        if fixture == _EXPORTED:
            folder = self.own_folder(fixture)
            self.prepare(fixture, lambda: self.run_python("-m", "benchmarks.export_mlp", folder))
            return folder
        package = _OWN_MODELS if fixture in self._own_fixtures else catalog.TEST_MODELS
        self._fixtures[package].add(fixture)
        return self._stores[package] / fixture

    def workload(self, fixture: str, iterations: int, case: str = "default") -> Workload:
        folder = self.folder(fixture)
        return Workload(folder / "model.pt2", folder / case, self.threads, iterations)

    def want_facts(self) -> None:
        self.folder(_FACTS)

    def facts(self) -> dict[str, dict[str, int]]:
        if _FACTS not in self._fixtures[_OWN_MODELS]:
            return {}
        return json.loads((self.folder(_FACTS) / "facts.json").read_text())

    def add_probe(self, kind: str, subject: str, entrant: str, probe: Probe) -> None:
        """Sections that add the same trial share its measurements."""
        self._trials.setdefault((kind, subject), {})[entrant] = probe

    def add(
        self,
        kind: str,
        subject: str,
        runtime: Runtime,
        workload: Workload,
        probe: Callable[[Runtime, Workload], Measurement] = probes.steady_state,
        entrant: str = "",
    ) -> None:
        measure = functools.partial(probe, runtime, workload)
        self.add_probe(kind, subject, entrant or runtime.name, measure)
        key = runtime.name, workload.model, workload.case, workload.threads, workload.precision
        self._verifications[key] = functools.partial(runtime.verify, workload)

    def build(self) -> None:
        for package, names in self._fixtures.items():
            if names:
                options = [f"--package={package}", f"--out={self._stores[package]}"]
                command = [sys.executable, "-m", "tests.fixtures", *options, *sorted(names)]
                subprocess.run(command, check=True, stdout=sys.stderr)
        # These come first, as they overwrite the usual outputs.
        for path, (target, option) in self._variants.items():
            _build(option, target)
            path.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(_output_of(target), path)
        if self._targets:
            _build(*sorted(self._targets))
        module_site.make(self.prefix, self.own_folder("site"))
        for step in self._preparations.values():
            step()
        for peer in (self.libtorch, self.llama_cpp):
            if any(peer.name in entrants for entrants in self._trials.values()):
                peer.build()

    def is_empty(self) -> bool:
        return not self._trials

    def run(self, rounds: int) -> dict[str, dict[str, Trial]]:
        print("bench: comparing every runtime's outputs with eager PyTorch's", file=sys.stderr)
        for verify in self._verifications.values():
            verify()
        results: dict[str, dict[str, Trial]] = {}
        for index in range(rounds):
            print(f"bench: round {index + 1} of {rounds}", file=sys.stderr)
            for (kind, subject), entrants in self._trials.items():
                trial = results.setdefault(kind, {}).setdefault(subject, {})
                # The order flips each round, so that no entrant always finds the caches warm.
                for entrant in reversed(entrants) if index % 2 else entrants:
                    trial.setdefault(entrant, []).append(entrants[entrant]())
        return results
