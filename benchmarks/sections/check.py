"""`aoti check` as a whole process, beside a plain read of the same package."""

import functools

from benchmarks import probes
from benchmarks.plan import Plan
from benchmarks.record import Record
from benchmarks.report import Report, middle, number

_KIND = "check"
_FIXTURE = "large_package"
_TARGET_MS = 100


def add_trials(plan: Plan, models: list[str]) -> None:
    package = plan.folder(_FIXTURE) / "model.pt2"
    for entrant, words in {"aoti": (plan.aoti.program, "check"), "cat": ("cat",)}.items():
        probe = functools.partial(probes.whole_process, [*map(str, words), package])
        plan.add_probe(_KIND, _FIXTURE, entrant, probe)


def write(record: Record, report: Report) -> None:
    trial = record.results[_KIND][_FIXTURE]
    ours, read = middle(trial["aoti"], "process_ms"), middle(trial["cat"], "process_ms")
    verdict = report.judge("`aoti check`", ours <= _TARGET_MS)
    report.add_table(
        "`aoti check`",
        ["Package", "aoti (ms)", "`cat` (ms)", "Target (ms)", "Result"],
        [["100 MiB of weights", number(ours), number(read), str(_TARGET_MS), verdict]],
    )
