"""Builds the fuzz targets with clang and libFuzzer, and runs them. See tests/fuzz/README.md.

The sources and their options are Bazel's. An object is kept under a digest of its command and of
every file of ours that it reads. Run from the root.
"""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tools.dev.tidy import Unit, bazel, file_digest, locate, output_base

DRIVER = "//tests/fuzz:libfuzzer_driver"
TEST = "//tests/fuzz:fuzz_test"
SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
COMPILE_FLAGS = ["-O1", "-gline-tables-only", "-gdwarf-4", "-D_GLIBCXX_ASSERTIONS", *SANITIZERS]
CORES = len(os.sched_getaffinity(0))


def is_instrumented(source: str) -> bool:
    """False for the code that parses nothing, which is linked as Bazel compiled it."""
    plain = ("aoti_shim/core/", "aoti_shim/threads/", "tests/support/")
    return source == "aoti_shim/core/device_backend.cc" or not source.startswith(plain)


def actions(query: str) -> list[tuple[str, list[str]]]:
    """The target and the command of each action."""
    options = ["--output=jsonproto", "--include_artifacts=false", "--include_param_files"]
    graph = json.loads(bazel("aquery", *options, "--notool_deps", query))
    labels = {target["id"]: target["label"] for target in graph["targets"]}
    return [(labels[action["targetId"]], action["arguments"]) for action in graph["actions"]]


def compile_unit(unit: Unit, clang: str, folder: Path) -> Path:
    flags = [flag for flag in unit.clang_flags() if flag != "-fopenmp"] + COMPILE_FLAGS
    if not unit.source.startswith("tests/"):
        flags.append("-fsanitize=fuzzer-no-link")
    key = [clang, unit.source, *flags, *map(file_digest, unit.inputs() or [unit.source])]
    result = folder / (hashlib.sha256("\0".join(key).encode()).hexdigest() + ".o")
    if not result.exists():
        print(f"compiling {unit.source}", flush=True)
        subprocess.run([clang, *flags, "-c", unit.source, "-o", result], check=True)
    return result


def link(objects: list[Path], unit: Unit, clang: str, fuzzer: Path) -> None:
    ((_, test_command),) = actions(f"mnemonic(CppLink, {TEST})")
    libraries = [word for word in test_command if word.startswith("-l") and word != "-lgtest_main"]
    toolchain = [flag for flag in unit.clang_flags() if flag.startswith("--")]
    lib = unit.prefix / "lib"
    command = [clang, *toolchain, f"--ld-path={str(unit.compiler).removesuffix('gcc')}ld"]
    command += [*SANITIZERS, "-fsanitize=fuzzer", f"-L{lib}", f"-Wl,-rpath,{lib},--as-needed"]
    command.append("-Wl,--gc-sections")  # Drops the command's calls of libaoti.
    # A fuzzer that is running keeps its own file.
    draft = fuzzer.with_suffix(".new")
    subprocess.run([*command, *objects, *libraries, "-lgomp", "-o", draft], check=True)
    draft.replace(fuzzer)


def build(clang: str, fuzzer: Path) -> None:
    units: list[Unit] = []
    plain: dict[Path, str] = {}
    for label, command in actions(f"mnemonic(CppCompile, deps({DRIVER}))"):
        unit = Unit.parse(command)
        if is_instrumented(unit.source):
            units.append(unit)
        else:
            plain[Path(locate(command[command.index("-o") + 1]))] = label
    build_only = ["build", "--show_result=0"]
    bazel(*build_only, "--output_groups=compilation_prerequisites_INTERNAL_", TEST)
    bazel(*build_only, "--output_groups=compilation_outputs", *sorted(set(plain.values())))

    folder = fuzzer.parent / "objects"
    folder.mkdir(parents=True, exist_ok=True)
    # The linker keeps the first copy of an inline function, which should report its coverage.
    units.sort(key=lambda unit: unit.source.startswith("tests/"))
    output_base()  # Asked once, before the threads need it.
    with ThreadPoolExecutor(CORES) as pool:
        jobs = [pool.submit(compile_unit, unit, clang, folder) for unit in units]
    objects = [job.result() for job in jobs]
    link([*objects, *plain], units[0], clang, fuzzer)
    for stale in set(folder.iterdir()) - set(objects):
        stale.unlink()


def fuzz(fuzzer: Path, target: str, seconds: int) -> bool:
    """Runs one target and prints the outcome. Returns whether it found nothing."""
    log = fuzzer.parent / f"{target}.log"
    with log.open("w") as stream:
        command = [str(fuzzer), target, f"-max_total_time={seconds}"]
        passed = subprocess.run(command, stdout=stream, stderr=stream).returncode == 0
    last_line = log.read_text(errors="replace").strip().rpartition("\n")[2]
    print(f"{target}: {last_line if passed else f'FAILED, see {log}'}", flush=True)
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(prog="./dev fuzz", description="Fuzzes the parsers.")
    parser.add_argument("--clang", required=True, help=argparse.SUPPRESS)
    parser.add_argument("--fuzzer", required=True, type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--seconds", type=int, default=60, help="for each target; 0 only builds")
    parser.add_argument("--replay", metavar="FILE", help="run the targets on this input alone")
    parser.add_argument("targets", nargs="*", metavar="TARGETS", help="by default, all")
    args = parser.parse_args()

    try:
        build(args.clang, args.fuzzer)
    except subprocess.CalledProcessError:
        return 1  # Bazel or clang has said why.
    known = subprocess.check_output([args.fuzzer], text=True).split()
    if unknown := sorted(set(args.targets) - set(known)):
        parser.error(f"no target is called {unknown[0]}; choose among {', '.join(known)}")
    targets = args.targets or known

    if args.replay:
        passed = [subprocess.call([args.fuzzer, target, args.replay]) == 0 for target in targets]
    elif args.seconds > 0:
        with ThreadPoolExecutor(CORES) as pool:
            passed = list(pool.map(lambda name: fuzz(args.fuzzer, name, args.seconds), targets))
    else:
        passed = []
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
