"""Two callers of one model, with one thread each, beside one such caller."""

import dataclasses

from benchmarks.plan import Plan
from benchmarks.record import Record
from benchmarks.report import Report, middle, number, ratio
from benchmarks.subjects import SUBJECTS

_KIND = "callers"
_ITERATIONS = {"mlp": 300_000, "bert": 10, "resnet18": 8}
_CALLERS = {"one": 1, "two": 2}
_RATE = "runs_per_second"
_TARGET = 1.8


def add_trials(plan: Plan, models: list[str]) -> None:
    for model, iterations in _ITERATIONS.items():
        if model in models:
            for entrant, callers in _CALLERS.items():
                workload = plan.workload(model, iterations)
                workload = dataclasses.replace(workload, threads=1, callers=callers)
                plan.add(_KIND, model, plan.aoti, workload, entrant=entrant)


def write(record: Record, report: Report) -> None:
    rows = []
    for model, trial in record.results.get(_KIND, {}).items():
        title = SUBJECTS[model].title
        gain = ratio(trial["two"], trial["one"], _RATE)
        rates = (number(middle(trial[entrant], _RATE)) for entrant in _CALLERS)
        verdict = report.judge(f"two callers of {title}", gain.median >= _TARGET)
        rows.append([title, *rates, str(gain), f"{_TARGET}x", verdict])
    header = ["Model", "One caller", "Two callers", "Gain", "Target", "Result"]
    report.add_table("Runs a second, with one thread for each caller", header, rows)
