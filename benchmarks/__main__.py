"""Runs the reference models on aoti and its peers in turn, and prints the ratios."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from benchmarks import report
from benchmarks.runtimes import Aoti, Libtorch, Runtime, Workload, measure

# The fixtures to measure, each with about a second's worth of runs.
ITERATIONS = {"mlp": 100_000, "llama": 500, "bert": 30, "resnet18": 25, "mobilenet_v2": 50}


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=", ".join(ITERATIONS))
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="default: 5")
    parser.add_argument("--threads", type=int, default=2, metavar="N", help="default: 2")
    # ./dev supplies these two.
    parser.add_argument("--fixtures", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := [model for model in args.models if model not in ITERATIONS]:
        parser.error(f"expected models among {', '.join(ITERATIONS)}, found {', '.join(unknown)}")
    if min(args.rounds, args.threads) < 1:
        parser.error("--rounds and --threads must be at least 1")
    return args


def _cpu_name() -> str:
    match = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return match[1] if match else "unknown CPU"


def _run_rounds(
    runtimes: list[Runtime], workloads: dict[str, Workload], rounds: int
) -> report.Results:
    results: report.Results = {model: {r.name: [] for r in runtimes} for model in workloads}
    for index in range(rounds):
        print(f"bench: round {index + 1} of {rounds}", file=sys.stderr)
        for model, workload in workloads.items():
            # The order flips each round, so that no runtime always finds the caches warm.
            for runtime in reversed(runtimes) if index % 2 else runtimes:
                results[model][runtime.name].append(measure(runtime, workload))
    return results


def main() -> None:
    args = _parse_arguments()
    workloads = {
        model: Workload(
            package=args.fixtures / model / "model.pt2",
            inputs=args.fixtures / model / "default.inputs.safetensors",
            threads=args.threads,
            iterations=ITERATIONS[model],
        )
        for model in args.models or ITERATIONS
    }
    compile_fixtures = [sys.executable, "-m", "tests.fixtures", "--out", args.fixtures, *workloads]
    subprocess.run(compile_fixtures, check=True, stdout=sys.stderr)
    results = _run_rounds([Aoti(), Libtorch(args.cache)], workloads, args.rounds)

    print(f"{_cpu_name()}, {args.threads} threads. Medians of {args.rounds} rounds.")
    print("A ratio above 1 means that aoti is ahead.")
    for table in report.TABLES:
        print(f"\n{report.render(table, results)}")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"bench: exit status {error.returncode} from: {' '.join(map(str, error.cmd))}")
