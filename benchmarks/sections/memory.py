"""Memory after warm-up, beside what the model itself needs."""

from benchmarks.plan import Plan
from benchmarks.record import Record
from benchmarks.report import Report, megabytes, middle
from benchmarks.sections import steady
from benchmarks.subjects import SUBJECTS, unfrozen

_WEIGHT_FACTOR = 1.3
_FIXED_BYTES = 30e6


def add_trials(plan: Plan, models: list[str]) -> None:
    steady.add(plan, models)
    plan.want_facts()


def write(record: Record, report: Report) -> None:
    rows = []
    for model, trial in steady.trials(record).items():
        title, facts = SUBJECTS[model].title, record.facts[unfrozen(model)]
        weights, activations = facts["weight_bytes"], facts["activation_bytes"]
        allowance = _WEIGHT_FACTOR * weights + activations + _FIXED_BYTES
        ours, theirs = (middle(trial[name], "memory_bytes") for name in ("aoti", "libtorch"))
        sizes = map(megabytes, (weights, activations, theirs, ours, allowance))
        rows.append([title, *sizes, report.judge(f"memory of {title}", ours <= allowance)])
    header = ["Model", "Weights", "Activations", "libtorch", "aoti", "Allowance", "Result"]
    report.add_table("Memory after warm-up (MB), memfd pages included", header, rows)
