"""One answer of the chat example, beside llama.cpp and libtorch."""

import functools
import re
import sys
from pathlib import Path

from benchmarks import chat_example, probes
from benchmarks.answers import WrongAnswerError
from benchmarks.plan import Plan
from benchmarks.record import Measurement, Record
from benchmarks.report import Report, megabytes, middle, number, ratio
from benchmarks.runtimes import Command

_KIND = "chat"
_MESSAGE = "Explain in a few paragraphs why the sky is blue, and why sunsets are red."
# The first answer warms the process up.
_INPUT = f"Say hello.\n/reset\n{_MESSAGE}\n"
_REPORT = re.compile(r"\[(\d+) tokens read in ([\d.]+) ms, (\d+) written at ([\d.]+) a second")
_PRECISIONS = {"f32": "exact", "bf16": "bf16", "int8": "int8"}


class _Answers:
    """The float32 answers must be equal, and llama.cpp is timed on as many tokens as they have."""

    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._text: str | None = None
        self._counts = 0, 0

    def measure(self, command: Command, is_exact: bool) -> Measurement:
        threads = str(self._plan.threads)
        text, errors, peak = probes.watched(command, _INPUT, OMP_NUM_THREADS=threads)
        read, first_ms, written, rate = _REPORT.findall(errors)[-1]
        if is_exact:
            if text != (self._text or text):
                raise WrongAnswerError(f"{command[0]} answered otherwise:\n{text}\n{self._text}")
            self._text, self._counts = text, (int(read), int(written))
        return {"first_ms": float(first_ms), "rate": float(rate), "peak_bytes": peak}

    def on_llama_cpp(self, model: Path) -> Measurement:
        return self._plan.llama_cpp.answer(model, self._plan.threads, *self._counts)


def add_trials(plan: Plan, models: list[str]) -> None:
    folder = plan.own_folder("chat")
    package, program = folder / "chat.pt2", folder / "build/chat"
    plan.prepare("chat", lambda: chat_example.build(plan.prefix, folder))
    plan.prepare("chat.pt2", lambda: plan.run_python(chat_example.FOLDER / "export.py", package))
    answers = _Answers(plan)
    for name, precision in _PRECISIONS.items():
        ours = functools.partial(answers.measure, [program, package, "0", precision], name == "f32")
        plan.add_probe(_KIND, name, "aoti", ours)
        file = plan.folder("smollm2_gguf") / f"{name}.gguf"
        plan.add_probe(_KIND, name, "llama.cpp", functools.partial(answers.on_llama_cpp, file))
    peer: Command = [sys.executable, "-m", "benchmarks.chat_peer", package]
    plan.add_probe(_KIND, "f32", "libtorch", functools.partial(answers.measure, peer, True))


def write(record: Record, report: Report) -> None:
    rows = []
    for precision, trial in record.results.get(_KIND, {}).items():
        for runtime, rounds in trial.items():
            figures = [number(middle(rounds, key)) for key in ("rate", "first_ms")]
            faster = "" if runtime == "aoti" else str(ratio(trial["aoti"], rounds, "rate"))
            memory = megabytes(middle(rounds, "peak_bytes"))
            rows.append([f"{runtime}, {precision}", *figures, memory, faster])
    header = ["Runtime", "Tokens a second", "First token (ms)", "Peak memory (MB)", "Our speed-up"]
    report.add_table("An answer from SmolLM2-135M-Instruct", header, rows)
