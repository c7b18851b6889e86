"""The parts of the report. Each module has the two functions of `Section`."""

from typing import Protocol

from benchmarks.plan import Plan
from benchmarks.record import Record
from benchmarks.report import Report


class Section(Protocol):
    def add_trials(self, plan: Plan, models: list[str]) -> None:
        """Adds its trials of those of `models` that it covers."""

    def write(self, record: Record, report: Report) -> None:
        """Adds its tables, if it had any trials."""
