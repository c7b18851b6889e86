"""What tracing, timing and counters cost when they are off, beside a build without them."""

import functools
import math
from pathlib import Path
from statistics import median

from benchmarks import probes
from benchmarks.plan import Plan
from benchmarks.record import Measurement, Record, column
from benchmarks.report import Report, middle, number

_KIND = "observation"
_LIBRARY = "//aoti_runner:libaoti.so.1"
# The files that a run passes through and that ask whether it is observed.
_WITHOUT_HOOKS = (
    r"--per_file_copt=^aoti_shim/(adapter|exports)/,^aoti_runner/model/(model|instance)\.cc,"
    r"^proxy_executor/plans/executor\.cc@-DAOTI_UNOBSERVABLE"
)
_PAIRS_OF_PROCESSES = 6
_TARGET_PERCENT = 1


def _compare(program: Path, model: Path, shipped: Path, bare: Path) -> Measurement:
    """Where a library lands in memory matters as much, so each is loaded first in turn."""
    pairs = []
    for _ in range(_PAIRS_OF_PROCESSES):
        there = probes.printed_json([program, model, shipped, bare])
        back = probes.printed_json([program, model, bare, shipped])
        pairs.append(
            {
                "shipped_ns": (there["first_ns"] + back["second_ns"]) / 2,
                "bare_ns": (there["second_ns"] + back["first_ns"]) / 2,
                "percent": 100 * (math.sqrt(there["ratio"] / back["ratio"]) - 1),
            }
        )
    return {key: middle(pairs, key) for key in pairs[0]}


def add_trials(plan: Plan, models: list[str]) -> None:
    if "mlp" in models:
        program = plan.built("//benchmarks/observation:side_by_side")
        libraries = plan.built(_LIBRARY), plan.variant(_LIBRARY, "unobservable", _WITHOUT_HOOKS)
        probe = functools.partial(_compare, program, plan.folder("mlp") / "model.pt2", *libraries)
        plan.add_probe(_KIND, "mlp", "both", probe)


def write(record: Record, report: Report) -> None:
    rows = []
    for trial in record.results.get(_KIND, {}).values():
        rounds = trial["both"]
        costs = column(rounds, "percent")
        times = (number(middle(rounds, key)) for key in ("shipped_ns", "bare_ns"))
        cost = f"{median(costs):.2f}% ({min(costs):.2f} to {max(costs):.2f})"
        verdict = report.judge("the cost of observability", median(costs) < _TARGET_PERCENT)
        rows.append(["Tiny MLP", *times, cost, f"{_TARGET_PERCENT}%", verdict])
    header = ["Model", "As shipped (ns)", "Without (ns)", "Cost", "Target", "Result"]
    report.add_table("Observability, when it is off", header, rows)
