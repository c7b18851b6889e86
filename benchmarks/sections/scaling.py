"""How time and memory grow with ten times the batch, and ten times the sequence length."""

from benchmarks.plan import Plan
from benchmarks.record import Record
from benchmarks.report import Report, latency, megabytes, peak_bytes, ratio
from benchmarks.subjects import SUBJECTS

_KIND = "scaling"
_BASE = "base"
# By model, then by the case of its dynamic fixture: the input in words, and the iterations.
_CASES = {
    "bert": {
        _BASE: ("1 x 50 tokens", 25),
        "batch": ("10 x 50 tokens", 5),
        "length": ("1 x 500 tokens", 5),
    },
    "resnet18": {_BASE: ("1 image", 9), "batch": ("10 images", 3)},
}


def add_trials(plan: Plan, models: list[str]) -> None:
    for model in filter(models.__contains__, _CASES):
        for case, (_, iterations) in _CASES[model].items():
            workload = plan.workload(f"{model}_dynamic", iterations, case)
            for runtime in (plan.aoti, plan.libtorch):
                plan.add(_KIND, f"{model}/{case}", runtime, workload)


def write(record: Record, report: Report) -> None:
    trials = record.results.get(_KIND, {})
    rows = []
    for subject, trial in trials.items():
        model, case = subject.split("/")
        times, peaks = [], []
        for runtime in ("aoti", "libtorch"):
            rounds, base = trial[runtime], trials[f"{model}/{_BASE}"][runtime]
            time, peak = latency(rounds), megabytes(peak_bytes(rounds))
            if case != _BASE:
                time += f" ({ratio(rounds, base, 'p50_us').median:.1f}x)"
                peak += f" ({peak_bytes(rounds) / peak_bytes(base):.2f}x)"
            times.append(time)
            peaks.append(peak)
        speed_up = ratio(trial["libtorch"], trial["aoti"], "p50_us")
        title = f"{SUBJECTS[model].title}, {_CASES[model][case][0]}"
        rows.append([title, *times, str(speed_up), *peaks])
    header = ["Model", "aoti", "libtorch", "Speed-up", "aoti (MB)", "libtorch (MB)"]
    report.add_table("Time and peak memory at ten times the input, with their growth", header, rows)
