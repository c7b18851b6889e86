"""Runs clang-tidy with Bazel's compile commands, skipping the units that have passed before.

Most of clang-tidy's time goes to headers, so the sources of one target are first checked as one
text. Only if that fails, as it does when two of them use a name, is each checked alone.

A pass is remembered under a digest of the unit's command and of every file of ours that it reads.
The digest holds no path of the checkout, so clones share their results. Run from the root.
"""

import argparse
import collections
import functools
import hashlib
import json
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

HEADERS = (".h", ".cuh")
PROGRESS_STEP = 20
QUIET = ["--noshow_progress", "--ui_event_filters=-info"]


def bazel(*args: str, check: bool = True) -> str:
    command = ["./dev", "bazel", args[0], *QUIET, *args[1:]]
    return subprocess.run(command, check=check, stdout=subprocess.PIPE, text=True).stdout


@functools.cache
def output_base() -> Path:
    return Path(bazel("info", "output_base").strip())


def locate(argument: str) -> str:
    """Turns a path in Bazel's execution root into one that works from the checkout."""
    if argument.startswith("external/"):
        return str(output_base() / argument)
    if argument.startswith("bazel-out/"):
        return str(output_base() / "execroot/aoti_runner" / argument)
    return argument


@functools.cache
def file_digest(path: str) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()


@dataclass(frozen=True)
class Unit:
    """A source file, and the GCC options that decide how it parses."""

    source: str
    compiler: Path
    flags: tuple[str, ...]

    @staticmethod
    def parse(command: list[str]) -> "Unit":
        source = ""
        flags: list[str] = []
        words = iter(command[1:])
        for word in words:
            if word == "-c":
                source = next(words)
            elif word in ("-o", "-MF"):
                next(words)
            elif word == "-include":
                header = next(words)
                flags += [] if "precompiled_" in header else [word, header]
            elif word == "-isystem":
                # Bazel passes our public headers as system headers, which clang-tidy would skip.
                folder = next(words)
                flags += ["-I" if folder == "include" else word, folder]
            elif not word.startswith(("-W", "-MD", "-frandom-seed", "-fno-canonical", "-fvect-")):
                flags.append(word)
        return Unit(source, Path(command[0]), tuple(flags))

    @property
    def prefix(self) -> Path:
        return self.compiler.parent.parent

    def inputs(self) -> list[str] | None:
        """The files it reads that no environment pins, or None if it does not preprocess."""
        command = [str(self.compiler), "-M", *map(locate, self.flags), self.source]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0:
            return None
        pinned = ("\\", f"{self.prefix}/lib", f"{self.prefix}/bin", f"{self.prefix}/x86_64")
        pinned_headers = locate("external/conda/")
        paths = result.stdout.split()[1:]
        return [os.path.normpath(p) for p in paths if not p.startswith((*pinned, pinned_headers))]

    def clang_flags(self) -> list[str]:
        triple = self.compiler.name.removesuffix("-gcc")
        (gcc,) = (self.prefix / "lib/gcc" / triple).iterdir()
        return [
            f"--target={triple}",
            f"--gcc-install-dir={gcc}",
            f"--sysroot={self.prefix / triple / 'sysroot'}",
            f"-idirafter{gcc / 'include'}",  # omp.h
            "-w",  # Compiler warnings are GCC's job.
            *map(locate, self.flags),
        ]


def package_pattern(file: str) -> str:
    """All targets of the package that holds `file`."""
    folder = next(parent for parent in Path(file).parents if (parent / "BUILD.bazel").exists())
    return "//" + "/".join(folder.parts) + ":all"


def find_units(files: list[str]) -> list[Unit]:
    """The units in the packages of `files`, or all. With files, broken targets are passed over."""
    patterns = sorted(set(map(package_pattern, files))) or ["//..."]
    strict = not files
    generated_headers = "--output_groups=compilation_prerequisites_INTERNAL_"
    bazel("build", "--keep_going", "--show_result=0", generated_headers, *patterns, check=strict)
    query = f"mnemonic(CppCompile, set({' '.join(patterns)}))"
    options = ["--keep_going", "--output=jsonproto", "--include_artifacts=false"]
    graph = json.loads(bazel("aquery", *options, query, check=strict) or "{}")
    units = (Unit.parse(action["arguments"]) for action in graph.get("actions", []))
    return list({u.source: u for u in units if not u.source.startswith("bazel-out/")}.values())


def select(inputs: dict[Unit, list[str] | None], files: list[str]) -> list[Unit]:
    """The units that are among `files`, and one more for each header that those do not read."""
    chosen = [unit for unit in inputs if unit.source in files]
    for file in files:
        if not any(file in (inputs[unit] or []) for unit in chosen):
            chosen += [unit for unit, read in inputs.items() if file in (read or [])][:1]
    return chosen


def batches(units: list[Unit]) -> list[list[Unit]]:
    """Groups the units that can be read as one text, largest first."""
    groups = collections.defaultdict(list)
    for unit in units:
        path = Path(unit.source)
        # Highway has a file include itself, once for each instruction set.
        is_alone = path.suffix != ".cc" or "foreach_target.h" in path.read_text()
        groups[path if is_alone else path.parent, unit.flags].append(unit)
    return sorted(groups.values(), key=len, reverse=True)


@dataclass(frozen=True)
class Tidy:
    program: str
    cache: Path

    def passes(self, units: list[Unit]) -> bool:
        """Checks the units of one batch, and prints what is found."""
        if len(units) > 1:
            with tempfile.TemporaryDirectory() as scratch:
                whole = Path(scratch, "batch.cc")
                whole.write_text("".join(Path(unit.source).read_text() for unit in units))
                # clang-format finds the includes that one file repeats.
                options = ["--checks=-readability-duplicate-include"]
                if not self._findings(replace(units[0], source=str(whole)), options):
                    return True
        findings = "".join(self._findings(unit, []) for unit in units)
        print(findings, end="", flush=True)
        return not findings

    def _findings(self, unit: Unit, options: list[str]) -> str:
        inputs = unit.inputs()
        contents = map(file_digest, [__file__, ".clang-tidy", *(inputs or [])])
        key = [self.program, str(unit.compiler), *options, *unit.flags, *contents]
        marker = self.cache / hashlib.sha256("\0".join(key).encode()).hexdigest()
        if marker.exists():
            return ""
        command = [self.program, "--quiet", "--config-file=.clang-tidy", *options, unit.source]
        result = subprocess.run(
            [*command, "--", *unit.clang_flags()], capture_output=True, text=True
        )
        if result.returncode != 0:
            return result.stdout or result.stderr or f"{unit.source}: clang-tidy failed\n"
        if inputs is not None:
            marker.touch()
        return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--clang-tidy", required=True)
    parser.add_argument("--cache", required=True, type=Path)
    parser.add_argument("files", nargs="*", help="sources and headers; by default, all")
    args = parser.parse_args()
    args.cache.mkdir(parents=True, exist_ok=True)

    try:
        units = find_units(args.files)
        output_base()  # Asked once, before the threads need it.
    except subprocess.CalledProcessError:
        return 1  # Bazel has said why.
    sources = {unit.source for unit in units}
    unbuilt = [file for file in args.files if not file.endswith(HEADERS) and file not in sources]
    for file in unbuilt:
        print(f"{file}: no working Bazel target compiles this file")

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        if args.files:
            inputs = dict(zip(units, pool.map(Unit.inputs, units), strict=True))
            units = select(inputs, args.files)
        work = batches(units)
        passed = []
        for verdict in pool.map(Tidy(args.clang_tidy, args.cache).passes, work):
            passed.append(verdict)
            if len(passed) % PROGRESS_STEP == 0:
                print(f"[{len(passed)}/{len(work)}] clang-tidy", file=sys.stderr, flush=True)
    return 0 if all(passed) and not unbuilt else 1


if __name__ == "__main__":
    sys.exit(main())
