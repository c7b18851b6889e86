"""Frozen packages, beside ONNX Runtime on the same weights."""

import dataclasses

from benchmarks.plan import Plan
from benchmarks.record import Record
from benchmarks.report import Report, SpeedUp, latency, ratio
from benchmarks.subjects import SUBJECTS, unfrozen

_KIND = "onnx"
_MODELS = ("bert_frozen", "resnet18_frozen", "mobilenet_v2_frozen")
_PEER = "ONNX Runtime"
_TARGET = 1


def add_trials(plan: Plan, models: list[str]) -> None:
    for model in _MODELS:
        if model in models or unfrozen(model) in models:
            ours = plan.workload(model, SUBJECTS[model].iterations)
            exported = plan.folder(f"{unfrozen(model)}_onnx") / "model.onnx"
            plan.add(_KIND, model, plan.aoti, ours)
            plan.add(_KIND, model, plan.onnxruntime, dataclasses.replace(ours, model=exported))


def write(record: Record, report: Report) -> None:
    rows = []
    for model, trial in record.results.get(_KIND, {}).items():
        title, ours, theirs = SUBJECTS[model].title, trial["aoti"], trial[_PEER]
        speed_up = ratio(theirs, ours, "p50_us")
        met = speed_up.median >= _TARGET
        report.speed_ups.append(SpeedUp(title, _PEER, speed_up.median))
        verdict = report.judge(f"{title} against {_PEER}", met)
        rows.append([title, latency(ours), latency(theirs), str(speed_up), f"{_TARGET}x", verdict])
    header = ["Model", "aoti", _PEER, "Speed-up", "Target", "Result"]
    report.add_table(f"One run, beside {_PEER}", header, rows)
