"""Lowers PyTorch's operator samples, and reports those whose calls the runtime could not serve.

It stops before the C++ compiler, and compares names and types. ./dev op-test compares values.
"""

import argparse
import collections
import concurrent.futures
import contextlib
import functools
import gc
import hashlib
import io
import logging
import multiprocessing
import os
import pickle
import sys
import warnings
from pathlib import Path
from typing import Any

import torch

from tests.operators import coverage_lists
from tests.operators.recorder import op_db
from tests.operators.runtime import Runtime
from tests.operators.sweep import lowering, programs
from tests.operators.sweep.lowering import Needs

_PROGRESS_STEP = 100


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev op-sweep", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="part of an OpInfo's name")
    parser.add_argument("--sweep", action="append", choices=programs.SWEEPS, help="by default, all")
    parser.add_argument("--all", action="store_true", help="lower samples that look alike too")
    parser.add_argument("--library", required=True, help=argparse.SUPPRESS)
    return parser.parse_args()


@functools.cache
def _cache_folder() -> Path:
    sources = b"".join(Path(str(x.__file__)).read_bytes() for x in (lowering, programs))
    key = f"{torch.__version__}-{hashlib.sha256(sources).hexdigest()[:12]}"
    folder = Path(os.environ["AOTI_CACHE_DIR"], "op-sweep", key)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def _lower_all(info: Any, sweep: str, every_sample: bool) -> list[Needs]:
    found = []
    for make in programs.programs(info, sweep, every_sample):
        # What PyTorch cannot compile, no runtime is asked to load.
        with contextlib.suppress(Exception), contextlib.redirect_stderr(io.StringIO()):
            found.append(lowering.lower(make()))
    return found


def needs_of(sweep: str, every_sample: bool, position: int) -> list[Needs]:
    """One for each sample that PyTorch compiles. They depend on PyTorch alone, so they are kept."""
    info = op_db()[position]
    path = _cache_folder() / f"{sweep}-{position}{'-all' if every_sample else ''}"
    if not path.exists():
        partial = path.with_suffix(f".{os.getpid()}")
        partial.write_bytes(pickle.dumps(_lower_all(info, sweep, every_sample)))
        partial.replace(path)
    needs: list[Needs] = pickle.loads(path.read_bytes())
    return needs


def _problems(runtime: Runtime, needs: Needs) -> set[str]:
    problems = set(needs.functions - runtime.names)
    return problems | set(runtime.problems_with(needs.node_file) if needs.node_file else [])


def run_sweep(runtime: Runtime, sweep: str, options: argparse.Namespace) -> bool:
    """Prints its report, and returns whether all that is missing is meant to be."""
    infos = {
        position: info
        for position, info in enumerate(op_db())
        if programs.dtype_of(info, sweep)
        and any(name in info.full_name for name in options.names or [""])
    }
    needed_by = collections.defaultdict(list)
    compiled = loading = 0
    with concurrent.futures.ProcessPoolExecutor(
        len(os.sched_getaffinity(0)), multiprocessing.get_context("fork")
    ) as pool:
        results = pool.map(functools.partial(needs_of, sweep, options.all), infos)
        for done, (info, needs) in enumerate(zip(infos.values(), results, strict=True), 1):
            problems = set().union(*(_problems(runtime, x) for x in needs))
            compiled += bool(needs)
            loading += bool(needs) and not problems
            for problem in problems:
                needed_by[problem].append(info.full_name)
            if done % _PROGRESS_STEP == 0:
                print(f"[{done}/{len(infos)}] {sweep}", file=sys.stderr, flush=True)

    print(f"{sweep}: {loading} of the {compiled} operators that PyTorch compiles would load")
    reasons = {problem: coverage_lists.reason_for_absence(problem) for problem in needed_by}
    for problem, names in sorted(needed_by.items()):
        print(f"    {problem}, for {', '.join(names)}: {reasons[problem] or 'MISSING'}", flush=True)
    return all(reasons.values())


def main() -> int:
    options = parse_arguments()
    warnings.simplefilter("ignore")
    logging.disable()
    torch.set_num_threads(1)  # OpenMP's threads would not survive a fork.
    runtime = Runtime(options.library)
    op_db()
    gc.freeze()
    passed = [run_sweep(runtime, sweep, options) for sweep in options.sweep or programs.SWEEPS]
    gc.unfreeze()
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
