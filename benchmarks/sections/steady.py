"""The trials that the sections latency, memory and machine share."""

from benchmarks.plan import Plan
from benchmarks.record import Record, Trial
from benchmarks.subjects import SUBJECTS

_KIND = "steady"


def add(plan: Plan, models: list[str]) -> None:
    for model in filter(SUBJECTS.__contains__, models):
        for runtime in (plan.aoti, plan.libtorch):
            plan.add(_KIND, model, runtime, plan.workload(model, SUBJECTS[model].iterations))


def trials(record: Record) -> dict[str, Trial]:
    return record.results.get(_KIND, {})
