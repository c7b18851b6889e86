"""The steady state of every model, beside libtorch."""

from benchmarks.plan import Plan
from benchmarks.record import Record
from benchmarks.report import Report, SpeedUp, latency, ratio
from benchmarks.sections import machine, steady
from benchmarks.subjects import DECODER, SUBJECTS

# The decoder meets its target this way too, as nothing can read the weights much faster.
_BANDWIDTH_TARGET = 0.85


def add_trials(plan: Plan, models: list[str]) -> None:
    steady.add(plan, models)
    if DECODER in models:
        machine.add_trials(plan, [DECODER])


def write(record: Record, report: Report) -> None:
    rows = []
    for model, trial in steady.trials(record).items():
        subject, ours, theirs = SUBJECTS[model], trial["aoti"], trial["libtorch"]
        speed_up = ratio(theirs, ours, "p50_us")
        met, target = speed_up.median >= subject.target, f"{subject.target:g}x"
        if model == DECODER:
            share = machine.bandwidth_share(record, "aoti")
            met = met or share >= _BANDWIDTH_TARGET
            target += f", or {_BANDWIDTH_TARGET:.0%} of bandwidth (has {share:.1%})"
        report.speed_ups.append(SpeedUp(subject.title, "libtorch", speed_up.median))
        verdict = report.judge(f"{subject.title} against libtorch", met)
        rows.append([subject.title, latency(ours), latency(theirs), str(speed_up), target, verdict])
    header = ["Model", "aoti", "libtorch", "Speed-up", "Target", "Result"]
    report.add_table("One run, beside libtorch", header, rows)
