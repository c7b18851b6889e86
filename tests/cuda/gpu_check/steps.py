"""The steps of the check. Each compiles what it needs, unless an earlier one has."""

import dataclasses
import functools
import json
import shutil
from collections.abc import Callable, Iterator
from pathlib import Path

from . import build, models
from .subject import PREFIX, Subject, measure, run, summarize

_KERNELS = ("Copy", "Matmul", "Convolution", "Attention", "Rows", "Index", "Layers", "Streams")


@dataclasses.dataclass(frozen=True)
class Setting:
    device: str
    small: bool
    work: Path  # Holds what has been compiled.

    def built(self, name: str, make: Callable[[Path], None]) -> Path:
        """A file that is there only once it is whole."""
        path = self.work / name
        if not path.exists():
            make(draft := path.with_name(f"draft-{name}"))
            draft.replace(path)
        return path

    def subject(self, name: str) -> Subject:
        folder, ops = self.work / name, None
        if name == "custom_op":
            ops = self.built(
                "libsoftcap_stable.so", functools.partial(build.op_library, self.device)
            )

        def compile_model(record: Path) -> None:
            shutil.rmtree(folder, ignore_errors=True)
            record.write_text(json.dumps(build.model(name, self.device, self.small, ops, folder)))

        return Subject(
            folder,
            self.device,
            ops,
            *json.loads(self.built(f"{name}.json", compile_model).read_text()),
        )


#: Raises if it fails, and may return figures and a line that sums them up.
Step = Callable[[Setting], dict[str, object] | None]


def _run_model(name: str, setting: Setting) -> None:
    setting.subject(name).check_command()


def _test_kernels(suite: str, _setting: Setting) -> None:
    printed = run([PREFIX / "lib/gpu_test", f"--gtest_filter={suite}Test.*"]).decode()
    if "needs a GPU" in printed or "[  PASSED  ] 0 tests" in printed:
        raise RuntimeError(printed[-2000:])


def _run_in_python(name: str, setting: Setting) -> None:
    setting.subject(name).check_module()


def _run_with_options(name: str, setting: Setting) -> None:
    subject = setting.subject(name)
    for option in ("--cuda-shared-workspace", "--cuda-graph"):
        subject.check_command(option)
    if subject.ops:
        dataclasses.replace(subject, ops=PREFIX / "lib/aoti/libsoftcap.so").check_command()


def _time(name: str, setting: Setting) -> dict[str, object]:
    subject = setting.subject(name)
    setting.built("peer", build.peer)
    subject.check_command()
    subject.check_libtorch()
    figures = measure(subject, 20 if setting.small or setting.device == "cpu" else 300)
    return {**figures, "summary": summarize(figures)}


def _steps(device: str) -> Iterator[tuple[str, Step]]:
    first, *others = models.MODELS
    yield f"first/{first}", functools.partial(_run_model, first)
    for suite in _KERNELS if device == "cuda" else ():
        yield f"kernels/{suite.lower()}", functools.partial(_test_kernels, suite)
    for name in others:
        yield f"models/{name}", functools.partial(_run_model, name)
    for name in models.MODELS:
        yield f"models/{name}/python", functools.partial(_run_in_python, name)
        if device == "cuda":
            yield f"models/{name}/options", functools.partial(_run_with_options, name)
    for name in models.MODELS:
        yield f"speed/{name}", functools.partial(_time, name)


def steps(device: str) -> dict[str, Step]:
    """By name, the most telling first."""
    return dict(_steps(device))
