"""The machine's measured limits, and the share of them that each model reaches."""

from benchmarks import probes
from benchmarks.plan import Plan
from benchmarks.record import Record, column
from benchmarks.report import Report, middle, number
from benchmarks.sections import steady
from benchmarks.subjects import DECODER, SUBJECTS, unfrozen

_KIND = "machine"
_RUNTIMES = ("aoti", "libtorch")


def add_trials(plan: Plan, models: list[str]) -> None:
    steady.add(plan, models)
    plan.want_facts()
    add_limits(plan)


def add_limits(plan: Plan) -> None:
    program = plan.built("//benchmarks/machine:limits")
    plan.add_probe(
        _KIND, "limits", "limits", lambda: probes.printed_json([program, str(plan.threads)])
    )


def _limit(record: Record, key: str) -> float:
    return max(column(record.results[_KIND]["limits"]["limits"], key))


def bandwidth(record: Record) -> float:
    return _limit(record, "bytes_per_second")


def _per_second(record: Record, model: str, runtime: str, amount: float) -> float:
    return amount * 1e6 / middle(steady.trials(record)[model][runtime], "p50_us")


def _decoder_bytes(record: Record) -> int:
    """A step reads every weight and the whole key-value cache."""
    return record.facts[DECODER]["weight_bytes"] + record.facts[DECODER]["input_bytes"]


def bandwidth_share(record: Record, runtime: str) -> float:
    rate = _per_second(record, DECODER, runtime, _decoder_bytes(record))
    return rate / bandwidth(record)


def _row(record: Record, model: str, amount: float, unit: float, limit: float) -> list[str]:
    cells = [SUBJECTS[model].title, number(amount / unit)]
    for runtime in _RUNTIMES:
        rate = _per_second(record, model, runtime, amount)
        cells += [number(rate / 1e9), f"{rate / limit:.0%}"]
    return cells


def _header(amount: str, rate: str) -> list[str]:
    return ["Model", amount, *(c for name in _RUNTIMES for c in (f"{name} ({rate})", "Share"))]


def write(record: Record, report: Report) -> None:
    peak = _limit(record, "flops_per_second")
    report.add_table(
        f"Share of the measured FMA peak, {number(peak / 1e9)} GFLOP/s",
        _header("MFLOP a run", "GFLOP/s"),
        [
            _row(record, model, record.facts[unfrozen(model)]["flops"], 1e6, peak)
            for model in steady.trials(record)
        ],
    )
    if DECODER in steady.trials(record):
        report.add_table(
            f"Share of the measured memory read bandwidth, {number(bandwidth(record) / 1e9)} GB/s",
            _header("MB a run", "GB/s"),
            [_row(record, DECODER, _decoder_bytes(record), 1e6, bandwidth(record))],
        )
