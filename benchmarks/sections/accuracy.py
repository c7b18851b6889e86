"""How far the answers on pretrained weights are from those in float64, and what rounding costs."""

import functools
import subprocess
import tempfile
from pathlib import Path

import torch
from safetensors.torch import load_file

from benchmarks.plan import Plan
from benchmarks.record import Measurement, Record
from benchmarks.report import Report, middle
from benchmarks.runtimes import Workload

_ERRORS, _PERPLEXITY = "errors", "perplexity"
_MODELS = {
    "minilm_accuracy": "MiniLM, float32",
    "resnet18_accuracy": "ResNet-18, float32",
    "resnet50_accuracy": "ResNet-50, float32",
    "smollm_accuracy": "SmolLM2, float32",
    "smollm_int4_accuracy": "SmolLM2, int4 and bfloat16",
}
_LANGUAGE_MODEL = "smollm_accuracy"
_WINDOWS = ("default", "window1", "window2", "window3")
_PRECISIONS = ("exact", "bf16", "int8", "int4")
_TARGET = 2  # Our error, as a multiple of eager PyTorch's.


def _outputs(plan: Plan, workload: Workload, *options: str) -> dict[str, torch.Tensor]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "outputs.safetensors")
        command = [*plan.aoti.run_once(workload), *options, f"--output={path}"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return load_file(path)


def _errors(plan: Plan, workload: Workload) -> Measurement:
    exact = load_file(workload.case.with_name("float64.outputs.safetensors"))["output0"]
    found = {"aoti": _outputs(plan, workload), "eager": load_file(workload.outputs)}
    return {
        name: float((outputs["output0"].double() - exact).norm() / exact.norm())
        for name, outputs in found.items()
    }


def _perplexity(plan: Plan, windows: list[Workload], precision: str) -> Measurement:
    losses = [_outputs(plan, each, f"--precision={precision}")["output1"] for each in windows]
    return {"perplexity": float(torch.cat(losses).mean().exp())}


def add_trials(plan: Plan, models: list[str]) -> None:
    """The results never vary, so the later rounds repeat the first."""
    del models
    for model in _MODELS:
        measure = functools.partial(_errors, plan, plan.workload(model, 1))
        plan.add_probe(_ERRORS, model, "aoti", functools.cache(measure))
    windows = [plan.workload(_LANGUAGE_MODEL, 1, case) for case in _WINDOWS]
    for precision in _PRECISIONS:
        measure = functools.partial(_perplexity, plan, windows, precision)
        plan.add_probe(_PERPLEXITY, precision, "aoti", functools.cache(measure))


def write(record: Record, report: Report) -> None:
    rows = []
    for model, trial in record.results[_ERRORS].items():
        ours, eager = (middle(trial["aoti"], name) for name in ("aoti", "eager"))
        verdict = report.judge(f"error of {_MODELS[model]}", ours <= _TARGET * eager)
        cells = [f"{ours:.2e}", f"{eager:.2e}", f"{ours / eager:.2f}x", f"{_TARGET}x", verdict]
        rows.append([_MODELS[model], *cells])
    header = ["Model", "aoti", "Eager PyTorch", "Ratio", "At most", "Result"]
    report.add_table("Relative error beside float64", header, rows)
    report.add_table(
        "Perplexity of SmolLM2-135M-Instruct",
        ["Precision", "Perplexity"],
        [
            [precision, f"{middle(trial['aoti'], 'perplexity'):.2f}"]
            for precision, trial in record.results[_PERPLEXITY].items()
        ],
    )
