"""What the sections report with: ratios, targets and Markdown tables."""

import math
from dataclasses import dataclass, field
from statistics import median

from benchmarks.record import Rounds, column


@dataclass(frozen=True)
class Ratio:
    """Each round's own ratio, since pairing the rounds cancels the machine's drift."""

    rounds: list[float]

    @property
    def median(self) -> float:
        return median(self.rounds)

    def __str__(self) -> str:
        spread = f" ({floored(min(self.rounds))} to {floored(max(self.rounds))})"
        return f"{floored(self.median)}x{spread if len(self.rounds) > 1 else ''}"


def ratio(above: Rounds, below: Rounds, key: str) -> Ratio:
    return Ratio([a[key] / b[key] for a, b in zip(above, below, strict=True)])


@dataclass(frozen=True)
class SpeedUp:
    """One bar of the chart."""

    subject: str
    peer: str
    value: float


@dataclass
class Report:
    tables: list[str] = field(default_factory=list)
    verdicts: dict[str, bool] = field(default_factory=dict)
    speed_ups: list[SpeedUp] = field(default_factory=list)

    def add_table(self, title: str, header: list[str], rows: list[list[str]]) -> None:
        if not rows:
            return
        widths = [max(map(len, cells)) for cells in zip(header, *rows, strict=True)]
        rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
        lines = [f"## {title}", ""]
        for row in (header, rule, *rows):
            cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
            lines.append(f"| {' | '.join(cells)} |")
        self.tables.append("\n".join(lines))

    def judge(self, name: str, met: bool) -> str:
        """Counts a target, and returns its cell."""
        self.verdicts[name] = met
        return "met" if met else "**missed**"

    def markdown(self) -> str:
        if not self.verdicts:
            return "\n\n".join(self.tables)
        missed = [name for name, met in self.verdicts.items() if not met]
        total = len(self.verdicts)
        summary = f"{total - len(missed)} of {total} targets met."
        if missed:
            summary += f" Missed: {'; '.join(missed)}."
        return "\n\n".join([*self.tables, summary])


def floored(value: float) -> str:
    """Rounds down, so that a ratio that misses its target never reads as the target."""
    decimals = 2 if value < 10 else 1
    return f"{math.floor(round(value * 10**decimals, 6)) / 10**decimals:.{decimals}f}"


def number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def middle(rounds: Rounds, key: str) -> float:
    return median(column(rounds, key))


def latency(rounds: Rounds, key: str = "p50_us") -> str:
    microseconds = middle(rounds, key)
    return (
        f"{number(microseconds)} µs" if microseconds < 1000 else f"{number(microseconds / 1e3)} ms"
    )


def megabytes(count: float) -> str:
    return f"{count / 1e6:,.1f}"


def peak_bytes(rounds: Rounds) -> float:
    """The resident peak has no unmapped memfd pages, so the final figure may exceed it."""
    return median(max(each["peak_rss_bytes"], each["memory_bytes"]) for each in rounds)
