"""The cost of one custom op call, from two models that differ only in how many they make."""

import dataclasses

from benchmarks.plan import Plan
from benchmarks.record import Record, Rounds
from benchmarks.report import Report, middle, number, ratio

_KIND = "proxy"
_FEW, _MANY = 1, 65
_ITERATIONS = 20_000


def add_trials(plan: Plan, models: list[str]) -> None:
    plugin = plan.built("//benchmarks/proxy:libchain_op.so")
    for calls in (_FEW, _MANY):
        workload = plan.workload(f"proxy_chain_{calls}", _ITERATIONS)
        for runtime in (plan.aoti, plan.libtorch):
            plan.add(_KIND, str(calls), runtime, dataclasses.replace(workload, ops=plugin))


def _one_call(record: Record, runtime: str) -> Rounds:
    few, many = (record.results[_KIND][str(calls)][runtime] for calls in (_FEW, _MANY))
    return [
        {"ns": (long["p50_us"] - short["p50_us"]) * 1e3 / (_MANY - _FEW)}
        for short, long in zip(few, many, strict=True)
    ]


def write(record: Record, report: Report) -> None:
    ours, theirs = _one_call(record, "aoti"), _one_call(record, "libtorch")
    times = (number(middle(rounds, "ns")) for rounds in (ours, theirs))
    report.add_table(
        "One custom op call",
        ["Op", "aoti (ns)", "libtorch (ns)", "Speed-up"],
        [["`chain::shift`", *times, str(ratio(theirs, ours, "ns"))]],
    )
