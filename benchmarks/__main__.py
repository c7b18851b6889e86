"""Runs the reference models on aoti and its peers in turn, and prints the ratios."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from benchmarks import check, report
from benchmarks.runtimes import Aoti, Libtorch, Runtime, Workload, measure

# The fixtures to measure, each with about a second's worth of runs.
ITERATIONS = {"mlp": 100_000, "llama": 500, "bert": 30, "resnet18": 25, "mobilenet_v2": 50}

# "proxy" stands for these fixtures, which differ only in how often they call a trivial op.
PROXY = "proxy"
CHAINS = {"proxy_chain_1": 1, "proxy_chain_65": 65}
CHAIN_ITERATIONS = 20_000

CHECK = "check"

CHOICES = [*ITERATIONS, PROXY, CHECK]


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help=", ".join(CHOICES))
    parser.add_argument("--rounds", type=int, default=5, metavar="N", help="default: 5")
    parser.add_argument("--threads", type=int, default=2, metavar="N", help="default: 2")
    # ./dev supplies these two.
    parser.add_argument("--fixtures", type=Path, required=True, help=argparse.SUPPRESS)
    parser.add_argument("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if unknown := [model for model in args.models if model not in CHOICES]:
        parser.error(f"expected models among {', '.join(CHOICES)}, found {', '.join(unknown)}")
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
    chosen = args.models or CHOICES
    models = [model for model in chosen if model in ITERATIONS]
    chains = list(CHAINS) if PROXY in chosen else []
    workloads = {
        model: Workload(
            package=args.fixtures / model / "model.pt2",
            inputs=args.fixtures / model / "default.inputs.safetensors",
            threads=args.threads,
            iterations=CHAIN_ITERATIONS if model in chains else ITERATIONS[model],
            needs_chain_op=model in chains,
        )
        for model in models + chains
    }
    fixtures = [*workloads, check.FIXTURE] if CHECK in chosen else list(workloads)
    compile_fixtures = [sys.executable, "-m", "tests.fixtures", "--out", args.fixtures, *fixtures]
    subprocess.run(compile_fixtures, check=True, stdout=sys.stderr)
    aoti = Aoti()
    results = _run_rounds([aoti, Libtorch(args.cache)], workloads, args.rounds) if workloads else {}

    print(f"{_cpu_name()}, {args.threads} threads. Medians of {args.rounds} rounds.")
    if workloads:
        print("A ratio above 1 means that aoti is ahead.")
    if models:
        for table in report.TABLES:
            print(f"\n{report.render(table, {model: results[model] for model in models})}")
    if chains:
        short, long = chains
        calls = report.per_call(results[short], results[long], CHAINS[long] - CHAINS[short])
        print(f"\n{report.render(report.PROXY_CALL, {'chain::shift': calls})}")
    if CHECK in chosen:
        package = args.fixtures / check.FIXTURE / "model.pt2"
        print(f"\n{check.measure(aoti.program, package, args.rounds)}")


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"bench: exit status {error.returncode} from: {' '.join(map(str, error.cmd))}")
