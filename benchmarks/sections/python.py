"""A call of the tiny MLP from Python, beside PyTorch's loader."""

import json
import subprocess
import sys

from benchmarks.plan import Plan
from benchmarks.record import Measurement, Record
from benchmarks.report import Ratio, Report, middle, number

_KIND = "python"
# Each with its least speed-up.
_CALLERS = {
    "numpy": ("`aoti_runner`, with NumPy arrays", 17 / 4),
    "torch": ("`aoti_runner`, with PyTorch's tensors", 2.5),
    "timeout": ("`aoti_runner`, with NumPy arrays and a timeout", None),
}


def add_trials(plan: Plan, models: list[str]) -> None:
    case = plan.workload("mlp", 1)

    def measure() -> Measurement:
        command = [
            sys.executable,
            "-m",
            "benchmarks.python_call",
            str(case.model),
            str(case.inputs),
        ]
        environment = plan.python_environment() | {"OMP_NUM_THREADS": str(plan.threads)}
        return json.loads(
            subprocess.check_output(command, env=environment, cwd=plan.own_folder("site"))
        )

    plan.add_probe(_KIND, "mlp", "aoti", measure)


def write(record: Record, report: Report) -> None:
    for trial in record.results.get(_KIND, {}).values():
        rounds, rows = trial["aoti"], []
        for key, (caller, least) in _CALLERS.items():
            faster = Ratio([each["libtorch"] / each[key] for each in rounds])
            judged = (
                [f"{least}x", report.judge(caller, faster.median >= least)] if least else ["", ""]
            )
            rows.append([caller, number(middle(rounds, key)), str(faster), *judged])
        rows.append(
            ["`torch._inductor.aoti_load_package`", number(middle(rounds, "libtorch")), "", "", ""]
        )
        report.add_table(
            "A call from Python", ["Caller", "µs", "Speed-up", "Target", "Result"], rows
        )
