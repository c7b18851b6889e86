"""What a session adds to a call."""

import functools

from benchmarks import probes
from benchmarks.plan import Plan
from benchmarks.record import Record
from benchmarks.report import Report, middle, number

_KIND = "sessions"
_MODELS = {"tiny_state": "1 buffer", "many_buffers": "60 buffers"}
_MOST_EXTRA_NS = 1000


def add_trials(plan: Plan, models: list[str]) -> None:
    program = plan.built("//benchmarks/sessions:call_cost")
    for model in _MODELS:
        case = plan.workload(model, 1)
        measure = functools.partial(probes.printed_json, [program, case.model, case.inputs])
        plan.add_probe(_KIND, model, "aoti", measure)


def write(record: Record, report: Report) -> None:
    rows = []
    for model, trial in record.results.get(_KIND, {}).items():
        plain, within = (middle(trial["aoti"], key) for key in ("plain_ns", "session_ns"))
        verdict = report.judge(f"a session of {_MODELS[model]}", within - plain <= _MOST_EXTRA_NS)
        target = f"{_MOST_EXTRA_NS:,} ns more"
        rows.append([_MODELS[model], number(plain), number(within), target, verdict])
    header = ["State", "Plain (ns)", "In a session (ns)", "Target", "Result"]
    report.add_table("A call in each of eight sessions in turn", header, rows)
