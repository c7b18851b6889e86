"""Measures aoti and its peers in turn, and prints each ratio beside its target."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from benchmarks import chart, peer_packages
from benchmarks.answers import WrongAnswerError
from benchmarks.plan import Plan
from benchmarks.races import RACES
from benchmarks.record import Record
from benchmarks.report import Report
from benchmarks.sections import (
    Section,
    accuracy,
    callers,
    chat,
    check,
    latency,
    machine,
    memory,
    observation,
    peers,
    proxy,
    python,
    scaling,
    sessions,
    start,
    triton,
)
from benchmarks.subjects import SUBJECTS
from tests.fixtures.harness.build import torch_version

SECTIONS: dict[str, Section] = {
    "peers": peers,
    "accuracy": accuracy,
    "chat": chat,
    "latency": latency,
    "start": start,
    "memory": memory,
    "callers": callers,
    "machine": machine,
    "scaling": scaling,
    "proxy": proxy,
    "sessions": sessions,
    "python": python,
    "triton": triton,
    "observation": observation,
    "check": check,
}
MODELS = list(SUBJECTS | RACES)


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="./dev bench",
        description=__doc__,
        epilog=f"Sections: {', '.join(SECTIONS)}. Models: {', '.join(MODELS)}.",
    )
    add = parser.add_argument
    add(
        "names",
        nargs="*",
        metavar="NAME",
        help="sections and models; models alone mean peers and latency",
    )
    add("--rounds", type=int, default=3, metavar="N", help="default: 3")
    add("--threads", type=int, default=2, metavar="N", help="default: 2")
    add("--json", type=Path, metavar="FILE", help="save the raw results")
    add("--chart", type=Path, metavar="FILE.svg", help="draw the speed-ups of peers and latency")
    add("--prefix", type=Path, metavar="DIR", help="measure this installed tree, not a new build")
    steps = parser.add_mutually_exclusive_group().add_argument
    steps("--build-only", action="store_true", help="build what is needed, and stop")
    steps("--no-build", action="store_true", help="measure what was last built")
    steps("--replay", type=Path, metavar="FILE", help="report on what --json saved")
    # ./dev supplies these two.
    add("--fixtures", type=Path, required=True, help=argparse.SUPPRESS)
    add("--cache", type=Path, required=True, help=argparse.SUPPRESS)
    args = parser.parse_intermixed_args()

    if unknown := [name for name in args.names if name not in SECTIONS and name not in MODELS]:
        parser.error(f"expected a section or a model, found {', '.join(unknown)}. {parser.epilog}")
    if min(args.rounds, args.threads) < 1:
        parser.error("--rounds and --threads must be at least 1")
    for path in filter(None, (args.json, args.chart)):
        if not path.parent.is_dir():
            parser.error(f"cannot write {path}: there is no folder {path.parent}")
    return args


def _setting(args: argparse.Namespace) -> str:
    cpu = re.search(r"^model name\s*: (.*)$", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
    return (
        f"{cpu[1] if cpu else 'Unknown CPU'}, {args.threads} threads. PyTorch {torch_version()}, "
        f"ONNX Runtime {peer_packages.ONNX_RUNTIME_VERSION}, "
        f"OpenVINO {peer_packages.OPENVINO_VERSION}, the llama.cpp of "
        f"llama-cpp-python {peer_packages.LLAMA_CPP_PYTHON_VERSION}. Rounds: {args.rounds}. "
        "Figures are their medians, and a ratio's range follows it."
    )


def _measure(args: argparse.Namespace) -> Record:
    everything = ["peers", "latency"] if args.names else list(SECTIONS)
    sections = [name for name in SECTIONS if name in args.names] or everything
    models = [name for name in MODELS if name in args.names] or MODELS
    plan = Plan(args.fixtures, args.cache, args.prefix, args.threads)
    for name in sections:
        SECTIONS[name].add_trials(plan, models)
    if plan.is_empty():
        sys.exit(f"bench: {', '.join(sections)} has no trial of {', '.join(models)}")
    if not args.no_build:
        plan.build()
    if args.build_only:
        sys.exit()
    return Record(_setting(args), sections, plan.facts(), plan.run(args.rounds))


def main() -> None:
    args = _parse_arguments()
    record = Record.load(args.replay) if args.replay else _measure(args)
    if args.json:
        record.save(args.json)
    report = Report()
    for name in record.sections:
        SECTIONS[name].write(record, report)
    print(f"{record.setting}\n\n{report.markdown()}")
    if args.chart:
        if not report.speed_ups:
            sys.exit("bench: --chart needs the section peers or latency")
        args.chart.write_text(chart.svg(report.speed_ups))


if __name__ == "__main__":
    try:
        main()
    except subprocess.CalledProcessError as error:
        sys.exit(f"bench: exit status {error.returncode} from: {' '.join(map(str, error.cmd))}")
    except (OSError, WrongAnswerError) as error:
        sys.exit(f"bench: {error}")
