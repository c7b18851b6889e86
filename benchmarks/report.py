"""Formats measurements as Markdown tables."""

from dataclasses import dataclass
from statistics import median

from benchmarks.runtimes import Measurement

# By model, then by runtime with ours first, then by round.
Results = dict[str, dict[str, list[Measurement]]]


@dataclass(frozen=True)
class Table:
    """One figure, of which less is better: the sum of `keys`, times `scale`."""

    title: str
    keys: tuple[str, ...]
    scale: float = 1

    def values(self, rounds: list[Measurement]) -> list[float]:
        return [sum(measured[key] for key in self.keys) * self.scale for measured in rounds]


TABLES = (
    Table("Median latency (us)", ("p50_us",)),
    Table("99th percentile latency (us)", ("p99_us",)),
    Table("Load and first run (ms)", ("load_ms", "first_run_ms")),
    Table("Peak memory (MiB)", ("peak_rss_bytes",), 2**-20),
)

PROXY_CALL = Table("One custom op call (ns)", ("call_us",), 1000)


def per_call(
    short: dict[str, list[Measurement]], long: dict[str, list[Measurement]], extra_calls: int
) -> dict[str, list[Measurement]]:
    """Takes one call's cost, for each runtime and round, from two chains of calls."""
    return {
        runtime: [
            {"call_us": (many["p50_us"] - few["p50_us"]) / extra_calls}
            for few, many in zip(short[runtime], long[runtime], strict=True)
        ]
        for runtime in short
    }


def render(table: Table, results: Results) -> str:
    """Gives medians over the rounds. A ratio pairs each round with ours, to cancel drift."""
    ours, *peers = next(iter(results.values()))
    header = [table.title, ours]
    for peer in peers:
        header += [peer, f"{peer} / {ours} (range)"]
    rows = []
    for model, rounds in results.items():
        our_values = table.values(rounds[ours])
        row = [model, _number(median(our_values))]
        for peer in peers:
            values = table.values(rounds[peer])
            ratios = [theirs / mine for theirs, mine in zip(values, our_values, strict=True)]
            spread = f"{min(ratios):.2f} to {max(ratios):.2f}"
            row += [_number(median(values)), f"{median(ratios):.2f}x ({spread})"]
        rows.append(row)
    return _markdown(header, rows)


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def _markdown(header: list[str], rows: list[list[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(header, *rows, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    lines = []
    for row in (header, rule, *rows):
        cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
