"""Frozen packages in each precision, beside the fastest runtime that a user could pick."""

import dataclasses
import functools

from benchmarks.decoder_shapes import LARGE
from benchmarks.plan import Plan
from benchmarks.races import RACES, TOLERANCES, Race
from benchmarks.record import Record, Trial
from benchmarks.report import Report, SpeedUp, latency, megabytes, middle, number, ratio
from benchmarks.sections import machine

_KIND = "peers"
_PEERS = ("libtorch", "ONNX Runtime", "OpenVINO", "llama.cpp")
_CONVERTED = "aoti, converted"
_BANDWIDTH_TARGET = 0.85
# For each weight, with its share of the scales, and for each element of the cache.
_BITS = {"f32": (32, 32), "bf16": (16, 16), "int8": (8, 16), "int4": (4.25, 16)}


def _add_race(plan: Plan, model: str, race: Race) -> None:
    tolerance = TOLERANCES[race.precision]
    ours = dataclasses.replace(plan.workload(model, race.iterations), tolerance=tolerance)
    plan.add(_KIND, model, plan.aoti, ours)
    if race.original:
        original = plan.workload(race.original, race.iterations)
        converted = dataclasses.replace(original, precision=race.precision, tolerance=tolerance)
        plan.add(_KIND, model, plan.aoti, converted, entrant=_CONVERTED)
    if race.onnx:
        file = plan.folder(race.onnx) / ("model.onnx" if race.precision == "f32" else "int8.onnx")
        for peer in plan.onnx_peers:
            plan.add(_KIND, model, peer, dataclasses.replace(ours, model=file))
    if race.llama_cpp:
        file = plan.folder("decoder_gguf") / f"{race.precision}.gguf"
        prefill = race.llama_cpp == "prefill"
        measure = functools.partial(plan.llama_cpp.measure, file, plan.threads, prefill)
        plan.add_probe(_KIND, model, plan.llama_cpp.name, measure)
    if race.llama_cpp == "decode":
        machine.add_limits(plan)
    plan.add(_KIND, model, plan.libtorch, ours)


def add_trials(plan: Plan, models: list[str]) -> None:
    for model in models:
        if model in RACES:
            _add_race(plan, model, RACES[model])


def _fastest_peer(trial: Trial) -> str:
    return min(trial.keys() & _PEERS, key=lambda peer: middle(trial[peer], "p50_us"))


def _write_packages(trials: dict[str, Trial], report: Report) -> None:
    rows = []
    for model, trial in trials.items():
        race = RACES[model]
        speed_up = ratio(trial[_fastest_peer(trial)], trial["aoti"], "p50_us")
        report.speed_ups.append(SpeedUp(race.title, "the fastest peer", speed_up.median))
        met = speed_up.median >= race.target
        verdict = report.judge(f"{race.title} against the fastest peer", met)
        times = [latency(trial[name]) if name in trial else "" for name in ("aoti", *_PEERS)]
        rows.append([race.title, *times, str(speed_up), f"{race.target:g}x", verdict])
    header = ["Work", "aoti", *_PEERS, "Speed-up", "Target", "Result"]
    report.add_table("One run, beside the fastest peer", header, rows)


def _write_conversions(trials: dict[str, Trial], report: Report) -> None:
    rows = []
    for model, trial in trials.items():
        if ours := trial.get(_CONVERTED):
            title, peer = RACES[model].title, _fastest_peer(trial)
            speed_up = ratio(trial[peer], ours, "p50_us")
            verdict = report.judge(f"{title}, converted at load", speed_up.median >= 1)
            memory = megabytes(middle(ours, "memory_bytes"))
            rows.append([title, latency(ours), memory, peer, str(speed_up), "1x", verdict])
    header = ["Work", "aoti", "Memory (MB)", "Fastest peer", "Speed-up", "Target", "Result"]
    report.add_table("The float32 package, converted as it loads", header, rows)


def _write_bandwidth(trials: dict[str, Trial], record: Record, report: Report) -> None:
    rows = []
    for model, trial in trials.items():
        race = RACES[model]
        if race.llama_cpp == "decode":
            size = LARGE.step_bytes(*_BITS[race.precision])
            rate = size * 1e6 / middle(trial["aoti"], "p50_us")
            share = rate / machine.bandwidth(record)
            verdict = report.judge(f"bandwidth of {race.title}", share >= _BANDWIDTH_TARGET)
            sizes = map(megabytes, (size, middle(trial["aoti"], "memory_bytes")))
            target = f"{_BANDWIDTH_TARGET:.0%}"
            rows.append([race.title, *sizes, number(rate / 1e9), f"{share:.0%}", target, verdict])
    if rows:
        header = ["Work", "Read (MB)", "Memory (MB)", "GB/s", "Share", "Target", "Result"]
        limit = number(machine.bandwidth(record) / 1e9)
        report.add_table(
            f"Decoding, beside the memory's read bandwidth of {limit} GB/s", header, rows
        )


def write(record: Record, report: Report) -> None:
    trials = record.results.get(_KIND, {})
    _write_packages(trials, report)
    _write_conversions(trials, report)
    _write_bandwidth(trials, record, report)
