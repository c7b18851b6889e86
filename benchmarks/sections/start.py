"""From spawning a process to its first output."""

import math

from benchmarks import probes
from benchmarks.plan import Plan
from benchmarks.record import Record
from benchmarks.report import Report, megabytes, middle, number, peak_bytes, ratio
from benchmarks.subjects import SUBJECTS

_KIND = "start"
# The least speed-up, and the megabytes that the peak must stay under.
_TARGETS = {"mlp": (40, 15), "bert": (4, math.inf)}


def add_trials(plan: Plan, models: list[str]) -> None:
    for model in _TARGETS:
        if model in models:
            for runtime in (plan.aoti, plan.libtorch):
                plan.add(_KIND, model, runtime, plan.workload(model, 1), probes.cold_start)


def write(record: Record, report: Report) -> None:
    rows = []
    for model, trial in record.results.get(_KIND, {}).items():
        title, ours, theirs = SUBJECTS[model].title, trial["aoti"], trial["libtorch"]
        least, limit = _TARGETS[model]
        speed_up = ratio(theirs, ours, "start_ms")
        met = speed_up.median >= least and peak_bytes(ours) < limit * 1e6
        times = (number(middle(rounds, "start_ms")) for rounds in (ours, theirs))
        peaks = (megabytes(peak_bytes(rounds)) for rounds in (ours, theirs))
        target = f"{least}x" + (f", under {limit} MB" if math.isfinite(limit) else "")
        verdict = report.judge(f"start of {title}", met)
        rows.append([title, *times, str(speed_up), *peaks, target, verdict])
    header = ["Model", "aoti (ms)", "libtorch (ms)", "Speed-up", "aoti (MB)", "libtorch (MB)"]
    report.add_table(
        "Process start to first output, and peak memory", [*header, "Target", "Result"], rows
    )
